// node serve.js PAGE: stands in for your web server. It serves this folder, serves the package's
// dist/ as /replykeep, and passes /api on to the chat server.

import { createServer, request } from 'node:http';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';

const { CHAT_SERVER = 'http://127.0.0.1:4173', PORT = 5173 } = process.env;
const site = sirv('.', { dev: true });
const library = sirv(dirname(fileURLToPath(import.meta.resolve('replykeep'))), { dev: true });

function forward(req, res) {
  const { method, headers } = req;
  const upstream = request(CHAT_SERVER + req.url, { method, headers }, (answer) => {
    answer.on('error', () => res.destroy()).pipe(res.writeHead(answer.statusCode, answer.headers));
  });
  res.on('close', () => upstream.destroy());
  req.pipe(upstream).on('error', () => res.destroy());
}

const server = createServer((req, res) => {
  if (req.url.startsWith('/api/')) return forward(req, res);
  if (!req.url.startsWith('/replykeep/')) return site(req, res);
  req.url = req.url.slice('/replykeep'.length);
  library(req, res.setHeader('access-control-allow-origin', '*')); // as a CDN does
});
server.listen(PORT, '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}/${process.argv[2]}`);
});
