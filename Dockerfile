# The command line, and each service of compose.yaml. See docs/deploy.md.
FROM python:3.11.7-slim-bookworm AS build

# Give PyTorch's CPU index to leave out 4 GB of CUDA.
ARG PIP_EXTRA_INDEX_URL
COPY . /src
RUN python -m venv /opt/tunnelscope \
    && /opt/tunnelscope/bin/pip install --no-cache-dir --constraint /src/constraints.txt '/src[java]'

FROM python:3.11.7-slim-bookworm

# The libraries that Open3D links to, as in setup.sh. Debian withdraws a version when it mends it, so a pin would break.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends libusb-1.0-0 libgl1 libegl1 libx11-6 libudev1 libidn2-0 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 tunnelscope \
    && install -d -o tunnelscope -g tunnelscope /workspace /home/tunnelscope/.cache

COPY --from=build /opt/tunnelscope /opt/tunnelscope

USER 1000:1000
# The package belongs to root, so compiled code goes to ~/.cache, as the language model does.
ENV PATH=/opt/tunnelscope/bin:$PATH TUNNELSCOPE_WORKSPACE=/workspace
VOLUME /workspace
WORKDIR /workspace
EXPOSE 8501
HEALTHCHECK --interval=30s --timeout=20s --start-period=3m CMD ["tunnelscope", "doctor", "--running", "dashboard"]
ENTRYPOINT ["tunnelscope"]
CMD ["--help"]
