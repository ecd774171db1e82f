FROM python:3.15-slim-trixie AS build
# Only a platform that lacks a wheel for some dependency needs the compiler.
RUN apt-get update && apt-get install -y --no-install-recommends build-essential
WORKDIR /source
# Dependencies come first, so that a change to the source does not install them again.
COPY pyproject.toml constraints.txt ./
RUN python -m venv /opt/venv \
    && python -c "import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; print(*project['dependencies'], *project['optional-dependencies']['cluster'], sep='\n')" > requirements.txt \
    && /opt/venv/bin/pip install --quiet -c constraints.txt -r requirements.txt
COPY README.md LICENSE ./
COPY app app
COPY migrations migrations
COPY psl_models psl_models
RUN /opt/venv/bin/pip install --quiet --no-deps .

FROM python:3.15-slim-trixie
# Java runs `--engine psl` and `dualdiv check`.
RUN apt-get update \
    && apt-get install -y --no-install-recommends default-jre-headless \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home dualdiv \
    && install -d -o dualdiv -m 700 /data
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH DUALDIV_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels
USER 10001
WORKDIR /data
# A new volume starts with these kernels. Another kind of processor compiles its own there.
RUN dualdiv compile
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=180s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/health/ready', trust_env=False).raise_for_status()"]
ENTRYPOINT ["dualdiv"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
