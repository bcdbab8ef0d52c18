import { defineConfig } from '@playwright/test';

export default defineConfig({
  fullyParallel: true,
  workers: 2,
  timeout: 60_000,
  expect: { timeout: 15_000 },
  reporter: 'list',
  use: {
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: ['--disable-background-networking', '--disable-component-update'],
    },
  },
  projects: [
    { name: 'e2e', testDir: 'e2e' },
    { name: 'backends', testDir: 'backends' },
    { name: 'hostile', testDir: 'hostile', testIgnore: 'kill.spec.ts' },
    { name: 'kill', testDir: 'hostile', testMatch: 'kill.spec.ts' },
    { name: 'webkit', testDir: 'webkit' },
  ],
});
