# docs/deployment.md has the steps. Both services use the host's network, so that the page
# stays on the host's loopback address and only the broker's TLS port is open.
name: sparsefield

services:
  broker:
    build: { context: .., dockerfile: deploy/Dockerfile, target: broker }
    network_mode: host
    restart: unless-stopped
    security_opt: ["no-new-privileges:true"]
    ulimits: { nofile: 16384 }
    volumes:
      - settings:/etc/sparsefield
      - queue:/var/lib/mosquitto

  station:
    build: { context: .., dockerfile: deploy/Dockerfile, target: station }
    command: [sparsefield, serve, --config, /etc/sparsefield/broker/station.toml]
    depends_on: [broker]
    network_mode: host
    restart: unless-stopped
    stop_grace_period: 40s
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs: ["/tmp"]
    volumes:
      - settings:/etc/sparsefield:ro
      - data:/var/lib/sparsefield

volumes:
  settings:
  queue:
  data:
