import type { NextConfig } from 'next';

const chatServer = process.env.CHAT_SERVER ?? 'http://127.0.0.1:4173';

// replykeep needs no configuration. This only stands in for routes of your own under app/api.
export default {
  rewrites: async () => [{ source: '/api/:path*', destination: `${chatServer}/api/:path*` }],
  compress: false, // it would hold back a stream that passes through a rewrite
} satisfies NextConfig;
