# See docs/deploy.md. Only the dashboard is published, and only on the host's loopback.
name: tunnelscope

x-environment: &environment
  TUNNELSCOPE_LANGUAGE_MODEL: ${TUNNELSCOPE_LANGUAGE_MODEL:-}
  # Giving a key is what sends reports to the vllm service.
  TUNNELSCOPE_VLLM_URL: ${TUNNELSCOPE_VLLM_KEY:+http://vllm:8000}
  TUNNELSCOPE_VLLM_KEY: ${TUNNELSCOPE_VLLM_KEY:-}
  TUNNELSCOPE_VLLM_NAME: ${TUNNELSCOPE_VLLM_NAME:-Qwen/Qwen2-VL-7B-Instruct}

x-service: &service
  build:
    context: .
    args: [PIP_EXTRA_INDEX_URL]
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: *environment
  networks: [outside, models]
  volumes:
    - workspace:/workspace
    - cache:/home/tunnelscope/.cache
    - ${TUNNELSCOPE_IMPORT:-./import}:/workspace/import:ro

services:
  dashboard:
    <<: *service
    command: [serve, --only, dashboard, --host, 0.0.0.0, --first-administrator]
    environment:
      <<: *environment
      # Only the host can connect, so a proxy there is believed about the caller's address and HTTPS.
      FORWARDED_ALLOW_IPS: "*"
    ports: ["127.0.0.1:${TUNNELSCOPE_PORT:-8501}:8501"]

  worker:
    <<: *service
    command: [serve, --only, worker]
    depends_on:
      torchserve: {condition: service_healthy}
    healthcheck:
      test: [CMD, tunnelscope, doctor, --running, worker]

  # The others find its ports and keys in the workspace. It has no way out.
  torchserve:
    <<: *service
    command: [serve, --only, models]
    environment:
      TUNNELSCOPE_MODEL_HOST: torchserve
    networks: [models]
    healthcheck:
      test: [CMD, tunnelscope, doctor, --running, models]

  camera:
    <<: *service
    profiles: [camera]
    command: [watch]
    environment:
      <<: *environment
      TUNNELSCOPE_CAMERA_URL: ${TUNNELSCOPE_CAMERA_URL:-}
      TUNNELSCOPE_MODEL_SERVER: /workspace/model-server
    depends_on:
      torchserve: {condition: service_healthy}
    healthcheck:
      disable: true  # a lost camera is an alarm in the control room

  # Never publish it: some of its routes take no key.
  vllm:
    image: vllm/vllm-openai:v0.33.0
    profiles: [gpu]
    entrypoint: [vllm, serve]
    command: >-
      Qwen/Qwen2-VL-7B-Instruct --host 0.0.0.0 --port 8000 --max-model-len 2048
      --limit-mm-per-prompt '{"image": 1, "video": 0}' --mm-processor-kwargs '{"max_pixels": 306544}'
      ${TUNNELSCOPE_ADAPTER:+--enable-lora --max-lora-rank 8 --lora-modules $TUNNELSCOPE_VLLM_NAME=/adapter}
    environment:
      VLLM_API_KEY: ${TUNNELSCOPE_VLLM_KEY:-}
      VLLM_NO_USAGE_STATS: "1"
    restart: unless-stopped
    shm_size: 2gb
    networks: [outside]
    volumes:
      - vllm-cache:/root/.cache
      - ${TUNNELSCOPE_ADAPTER:-no-adapter}:/adapter:ro
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health')"]
      start_period: 30m
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

networks:
  # For the browser, cameras, the webhook and model downloads.
  outside:
  models:
    internal: true

volumes:
  workspace:
  cache:
  vllm-cache:
  no-adapter:
