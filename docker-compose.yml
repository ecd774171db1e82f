# docker compose up         the demo, at http://127.0.0.1:8000
# docker compose up api     your own data, at http://127.0.0.1:8001; see docs/deployment.md
name: dualdiv

x-dualdiv: &dualdiv
  build: .
  volumes:
    - data:/data
  init: true
  stop_grace_period: 30s
  depends_on:
    database:
      condition: service_healthy

x-dask: &dask
  build: .
  profiles: [cluster]
  entrypoint: ["dask"]
  init: true
  healthcheck:
    disable: true

services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: dualdiv
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-dualdiv}
    # The image runs that folder's scripts on its first start. An inline config would need Compose 2.23.1.
    command:
      - sh
      - -c
      - echo 'CREATE DATABASE demo;' > /docker-entrypoint-initdb.d/demo.sql && exec docker-entrypoint.sh postgres
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs the first start's scripts answers on its socket only.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "dualdiv"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  # Migrates its own database, loads the simulated listeners, builds and serves.
  demo:
    <<: *dualdiv
    command: ["demo", "--host", "0.0.0.0", "--port", "8000"]
    environment:
      DUALDIV_DEMO_DATABASE_URL: postgresql://dualdiv:${POSTGRES_PASSWORD:-dualdiv}@database/demo
    ports:
      - 127.0.0.1:8000:8000

  api:
    <<: *dualdiv
    profiles: [api]
    command: ["serve", "--host", "0.0.0.0", "--port", "8000", "--workers", "${WORKERS:-2}"]
    environment:
      DUALDIV_DATABASE_URL: &own-database postgresql://dualdiv:${POSTGRES_PASSWORD:-dualdiv}@database/dualdiv
      DUALDIV_API_KEY: ${DUALDIV_API_KEY:-}
      DUALDIV_CORS_ORIGINS: ${DUALDIV_CORS_ORIGINS:-}
    ports:
      - 127.0.0.1:8001:8000
    restart: unless-stopped

  # docker compose --profile cluster up -d dask-worker
  # docker compose run --rm api build --scheduler tcp://dask-scheduler:8786
  # Dask runs whatever it is sent, so its port is not published.
  dask-scheduler:
    <<: *dask
    command: ["scheduler", "--port", "8786", "--no-dashboard"]

  dask-worker:
    <<: *dask
    command: ["worker", "tcp://dask-scheduler:8786", "--no-dashboard"]
    environment:
      DUALDIV_DATABASE_URL: *own-database
    volumes:
      - data:/data
    depends_on: [dask-scheduler, database]
    scale: ${DASK_WORKERS:-2}

volumes:
  data:
  database:
