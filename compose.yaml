# Neo4j for hgmem, for people with Docker. CI does not run this file.
#
#   NEO4J_PASSWORD=<8 or more characters> docker compose up --wait
#
# The password cannot hold a `/`, since Neo4j's image splits NEO4J_AUTH there. `openssl rand -hex 16` makes a good one.
services:
  neo4j:
    image: neo4j:5.26
    ports:
      - 127.0.0.1:7687:7687 # Bolt
      - 127.0.0.1:7474:7474 # Neo4j Browser
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to 8 or more characters, with no slash}
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    volumes:
      - data:/data
    healthcheck:
      test: wget --quiet --spider http://localhost:7474
      interval: 2s
      retries: 60

volumes:
  data:
