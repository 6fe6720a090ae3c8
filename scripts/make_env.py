"""Adds to `.env` the secrets that docker-compose.yml needs. A secret that is already there is not changed."""

import base64
import re
import secrets
from pathlib import Path

# These passwords are generated in hex, so that they need no escaping in a URL.
PASSWORDS = ("LONGTAKE_API_KEYS", "LONGTAKE_FLOWER_PASSWORD", "POSTGRES_PASSWORD", "REDIS_PASSWORD", "S3_SECRET_KEY")


def main() -> None:
    path = Path(".env")
    path.touch(mode=0o600)
    text = path.read_text(encoding="utf-8-sig")
    drawn = {name: secrets.token_hex(24) for name in PASSWORDS}
    drawn["LONGTAKE_WEBHOOK_SECRET"] = f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"
    missing = [name for name in drawn if not re.search(rf"^\s*(export\s+)?{name}[ \t]*=[ \t]*\S", text, re.MULTILINE)]
    with path.open("a") as file:
        file.write("\n" if text and not text.endswith("\n") else "")
        file.writelines(f"{name}={drawn[name]}\n" for name in missing)
    print(f"Added to .env: {', '.join(missing)}." if missing else ".env has all the secrets already.")


if __name__ == "__main__":
    main()
