import { defineConfig } from '@playwright/test';
import { launchOptions } from './browser/chromium.ts';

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
    { name: 'e2e', testDir: 'browser/e2e' },
    { name: 'backends', testDir: 'browser/backends' },
    // Its time includes a server's start.
    { name: 'real', testDir: 'browser/real', timeout: 300_000 },
    { name: 'browser-faults', testDir: 'browser/faults', testIgnore: 'kill.spec.ts' },
    { name: 'kill', testDir: 'browser/faults', testMatch: 'kill.spec.ts' },
    // Part of `packaging`, whose other tests run while this one compiles.
    { name: 'install', testDir: 'browser/packaging', testMatch: 'install.spec.ts', workers: 1 },
    // Its tests share one install, and their time includes a build.
    {
      name: 'packaging',
      testDir: 'browser/packaging',
      testIgnore: 'install.spec.ts',
      workers: 1,
      timeout: 300_000,
    },
    { name: 'firefox', testDir: 'browser/engines', workers: 1 },
    { name: 'webkit', testDir: 'browser/engines', workers: 1 },
  ],
});
