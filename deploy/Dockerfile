# From the repository's root: docker build -f deploy/Dockerfile -t stoker .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/stoker && /opt/stoker/bin/pip install --no-cache-dir '/source[otel]'

FROM python:3.11-slim
COPY --from=build /opt/stoker /opt/stoker
RUN useradd --uid 10001 --create-home stoker
ENV PATH=/opt/stoker/bin:$PATH
USER 10001
EXPOSE 8004
ENTRYPOINT ["stoker"]
CMD ["api", "--host", "0.0.0.0"]
