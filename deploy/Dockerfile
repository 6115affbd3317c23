# From the repository's root: docker build -f deploy/Dockerfile -t botyard .

# The full image has the C compiler that makes the rules fast.
FROM python:3.11-bookworm AS build
COPY . /source
RUN python -m venv /opt/botyard && /opt/botyard/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home botyard && install -d -o botyard -m 700 /data
COPY --from=build /opt/botyard /opt/botyard
ENV PATH=/opt/botyard/bin:$PATH
USER 10001
WORKDIR /data
EXPOSE 7700 7701 7702
ENTRYPOINT ["botyard"]
CMD ["--help"]
