// Bundles the explorer's libraries, with their licences, into hgmem/explore/vendor: npm install && npm run build
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const target = "../hgmem/explore/vendor";
const { metafile } = await build({
  entryPoints: ["libraries.js"],
  outfile: `${target}/libraries.js`,
  bundle: true,
  minify: true,
  globalName: "libraries",
  target: "es2022",
  metafile: true,
});

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const notices = [...new Set(folders)].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
  return `== ${name} ${version} (${license}) ==\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
});
writeFileSync(`${target}/LICENSES.txt`, notices.join("\n").replaceAll("\r", ""));
