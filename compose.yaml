# Erstwhile on PostgreSQL. Put ERSTWHILE_ADMIN_KEY and POSTGRES_PASSWORD in .env; see docs/server.md.
services:
  erstwhile:
    build: .
    ports:
      - "127.0.0.1:8420:8420"
    # Also passes on ERSTWHILE_LLM_URL, ERSTWHILE_CREDENTIAL_<NAME> and whatever else is set there.
    env_file: .env
    environment:
      ERSTWHILE_STORE: postgresql://erstwhile@postgres/erstwhile
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
      ERSTWHILE_ADMIN_KEY: ${ERSTWHILE_ADMIN_KEY:?Set ERSTWHILE_ADMIN_KEY to 20 random characters or more}
    volumes:
      - erstwhile:/data
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 30s

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: erstwhile
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "erstwhile"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  erstwhile:
  postgres:
