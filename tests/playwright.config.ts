import { defineConfig } from '@playwright/test';
import { launchOptions } from './chromium.ts';

export default defineConfig({
  fullyParallel: true,
  workers: 2,
  timeout: 60_000,
  expect: { timeout: 15_000 },
  reporter: 'list',
  use: {
    launchOptions,
  },
  projects: [
    { name: 'e2e', testDir: 'e2e' },
    { name: 'backends', testDir: 'backends' },
    { name: 'hostile', testDir: 'hostile', testIgnore: 'kill.spec.ts' },
    { name: 'kill', testDir: 'hostile', testMatch: 'kill.spec.ts' },
    // Part of `packaging`, whose other tests run while this one compiles.
    { name: 'install', testDir: 'packaging', testMatch: 'install.spec.ts', workers: 1 },
    // Its tests share one install, and their time includes a build.
    {
      name: 'packaging',
      testDir: 'packaging',
      testIgnore: 'install.spec.ts',
      workers: 1,
      timeout: 300_000,
    },
    { name: 'webkit', testDir: 'webkit' },
  ],
});
