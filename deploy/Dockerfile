# The command line, without the desktop app. From the repository's root:
#   docker build -f deploy/Dockerfile -t millrace:0.1.0 .
FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN node scripts/build.js cli && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/out out
ENV MILLRACE_STATE=/var/lib/millrace
RUN install -d -o node -g node /var/lib/millrace && ln -s /app/out/cli/millrace.js /usr/local/bin/millrace
VOLUME /var/lib/millrace
# By number, so that Kubernetes can tell that it is not root.
USER 1000
ENTRYPOINT ["millrace"]
CMD ["run", "/etc/millrace/task.yaml", "--log", "json"]
