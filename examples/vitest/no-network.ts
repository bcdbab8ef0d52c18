import { vi } from 'vitest';

vi.stubGlobal('fetch', async (url: unknown) => {
  throw new Error(`A test tried to fetch ${url}`);
});
