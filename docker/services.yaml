# Postgres and Redis for a mutweb that runs on the host. See docs/service.md.
name: mutweb
services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: mutweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
  redis:
    image: redis:7
    ports: ["127.0.0.1:6379:6379"]
volumes:
  postgres:
