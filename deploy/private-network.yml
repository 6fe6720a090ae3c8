# Use this on the main machine. It lets GPU machines reach PostgreSQL, Redis and SeaweedFS at this machine's address in
# a private network. These ports have passwords but no TLS, so the network must encrypt, as WireGuard does.
services:
  postgres:
    ports: ["${PRIVATE_IP:?set it in .env to this machine's private address}:5432:5432"]
  redis:
    ports: ["${PRIVATE_IP:?set it in .env to this machine's private address}:6379:6379"]
  seaweedfs:
    ports: ["${PRIVATE_IP:?set it in .env to this machine's private address}:8333:8333"]
