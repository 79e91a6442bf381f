# A scheduler and workers under TLS, on a private network. See "In containers" in docs/how-to/run-on-a-cluster.md.
x-node: &node
  image: ${FUZZEVAL_APP_IMAGE:-fuzzeval}
  networks: [cluster]
  # The engine answers for the containers' names. This keeps it from asking outside for one that is down.
  dns: 127.0.0.1
  secrets: [ca.pem, node.pem, node.key]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  scheduler:
    <<: *node
    restart: unless-stopped
    entrypoint: [tini, --]
    # TLS does not cover Dask's HTTP port, so that stays on loopback.
    command: >-
      dask scheduler --host scheduler --port 8786 --protocol tls
      --tls-ca-file /run/secrets/ca.pem --tls-cert /run/secrets/node.pem --tls-key /run/secrets/node.key
      --no-dashboard --dashboard-address 127.0.0.1:0

  worker:
    <<: *node
    # A Dask worker exits when it loses its scheduler. This brings it back.
    restart: unless-stopped
    depends_on: [scheduler]
    entrypoint: [tini, --, sh, -c]
    command:
      - >-
        exec dask worker tls://scheduler:8786 --host $$(hostname) --name $$(hostname)
        --nthreads ${FUZZEVAL_THREADS:-1} --no-nanny
        --tls-ca-file /run/secrets/ca.pem --tls-cert /run/secrets/node.pem --tls-key /run/secrets/node.key
        --no-dashboard --dashboard-address 127.0.0.1:0

  # For `run`, `grade` and `verify`, which it points at the scheduler. Only this container sees a folder of yours.
  fuzzeval:
    <<: *node
    profiles: [command]
    entrypoint:
      - tini
      - --
      - sh
      - -c
      - >-
        exec fuzzeval-tui "$$@" --scheduler tls://scheduler:8786
        --tls-ca-file /run/secrets/ca.pem --tls-cert /run/secrets/node.pem --tls-key /run/secrets/node.key
      - fuzzeval-tui

networks:
  cluster:
    internal: true

secrets:
  ca.pem:
    file: ${FUZZEVAL_CERTIFICATES:-./certificates}/ca.pem
  node.pem:
    file: ${FUZZEVAL_CERTIFICATES:-./certificates}/node.pem
  node.key:
    file: ${FUZZEVAL_CERTIFICATES:-./certificates}/node.key
