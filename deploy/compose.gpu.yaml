# docker compose -f compose.yaml -f compose.gpu.yaml up -d
services:
  station:
    build:
      args: { EXTRA: gpu }
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }
