// With `hgmem serve` running and HGMEM_TOKEN set: npm install && npm start
import createClient from "openapi-fetch";
import type { components, paths } from "./build/api.js";

const api = createClient<paths>({
  baseUrl: process.env.HGMEM_URL ?? "http://127.0.0.1:8765",
  headers: { Authorization: `Bearer ${process.env.HGMEM_TOKEN}` },
});
const params = { path: { user_id: "ana" } };

function checked<T>(reply: { data?: T; error?: components["schemas"]["Failure"] }): T {
  if (reply.data === undefined) throw new Error(reply.error?.detail);
  return reply.data;
}

const messages = [
  { id: "1", role: "user", content: "I live in Porto.", at: "2024-01-05" },
  { id: "2", role: "user", content: "I moved to Oslo.", at: "2025-03-01" },
];
const report = checked(await api.POST("/v1/users/{user_id}/messages", { params, body: { messages } }));
console.log(`${report.added} added, ${report.known} already known`);

const body = { query: "Where do I live?" };
const { hits } = checked(await api.POST("/v1/users/{user_id}/search", { params, body: { ...body, top_k: 3 } }));
for (const hit of hits) console.log(`${hit.layer}: ${hit.text}`);

const { context } = checked(await api.POST("/v1/users/{user_id}/context", { params, body }));
console.log(context);
