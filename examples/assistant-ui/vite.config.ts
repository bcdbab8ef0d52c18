import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  server: { proxy: { '/api': process.env.CHAT_SERVER ?? 'http://127.0.0.1:4173' } },
});
