name: Image

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  compose:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5

      - name: Build the image and start the demo
        run: docker compose up --build --wait --wait-timeout 300

      - name: Ask the demo for an explained list
        run: |
          user=$(curl -fsS 'http://127.0.0.1:8000/v1/users?limit=1' | jq -r '.users[0].id | @uri')
          curl -fsS "http://127.0.0.1:8000/v1/users/$user/recommendations" |
            jq -e '.items | length == 10 and all(.explanations | length > 0)'

      - name: Check that it does not run as root
        run: test "$(docker compose exec -T demo id -u)" != 0

      - name: Serve imported data behind a key
        run: |
          DUALDIV_API_KEY=$(openssl rand -hex 32)
          export DUALDIV_API_KEY
          docker compose exec -T demo sh -c 'printf "user,artist,plays\na,x,9\na,y,4\nb,x,7\nb,z,3\n" > /data/plays.csv'
          docker compose run --build --rm -T api import /data/plays.csv
          docker compose run --rm -T api build
          docker compose run --rm -T api check
          docker compose up --wait --wait-timeout 300 api
          list=http://127.0.0.1:8001/v1/users/a/recommendations
          test "$(curl -sS -o /dev/null -w '%{http_code}' "$list")" = 401
          curl -fsS -H "Authorization: Bearer $DUALDIV_API_KEY" "$list" | jq -e '.items[0].name == "z"'

      - name: Show the logs
        if: failure()
        run: docker compose --profile api logs
