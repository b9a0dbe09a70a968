# From the top of the checkout:
#   docker buildx build --platform linux/amd64,linux/arm64 -f deploy/Dockerfile -t flowhand:0.1.0 .
FROM python:3.11-slim AS build
WORKDIR /src
COPY pyproject.toml requirements.txt README.md LICENSE ./
COPY worker worker
COPY locales locales
COPY deploy deploy
RUN python -m venv /opt/flowhand \
    && /opt/flowhand/bin/pip install --no-cache-dir --constraint requirements.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --home-dir /var/cache/flowhand --create-home flowhand
COPY --from=build /opt/flowhand /opt/flowhand
ENV PATH=/opt/flowhand/bin:$PATH FLOWHAND_CACHE_DIR=/var/cache/flowhand
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENTRYPOINT ["flowhand"]
CMD ["worker"]
