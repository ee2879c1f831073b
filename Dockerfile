# `hgmem serve`, with its models inside. docs/server.md shows its use. CI does not build it.
FROM python:3.13-slim

ENV HGMEM_CACHE=/opt/hgmem HGMEM_DB=/data/memory.hgmem
RUN --mount=target=/source \
    pip install --no-cache-dir '/source[server]' \
    && hgmem fetch-models "$HGMEM_CACHE" \
    && useradd --uid 1000 --create-home hgmem \
    && install -d -o hgmem /data \
    && chown -R hgmem "$HGMEM_CACHE"

USER hgmem
VOLUME /data
EXPOSE 8765
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8765/health')"]
ENTRYPOINT ["hgmem", "serve", "--host", "0.0.0.0"]
