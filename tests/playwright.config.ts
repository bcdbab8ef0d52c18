import { defineConfig } from '@playwright/test';

const DISABLED_FEATURES = [
  // Chromium loads these hidden pages for every window, which costs more than most tests do.
  'WebUIOmniboxAimPopup',
  'WebUIOmniboxPopup',
  // This list replaces Playwright's, so it repeats what keeps the browser steady and off the network.
  'AimEnabled',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'PreconnectToSearch',
];

export default defineConfig({
  fullyParallel: true,
  workers: 2,
  timeout: 60_000,
  expect: { timeout: 15_000 },
  reporter: 'list',
  use: {
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: [
        '--disable-background-networking',
        '--disable-component-update',
        `--disable-features=${DISABLED_FEATURES}`,
      ],
    },
  },
  projects: [
    { name: 'e2e', testDir: 'e2e' },
    { name: 'backends', testDir: 'backends' },
    { name: 'hostile', testDir: 'hostile', testIgnore: 'kill.spec.ts' },
    { name: 'kill', testDir: 'hostile', testMatch: 'kill.spec.ts' },
    // Its tests share one install, and their time includes a build.
    { name: 'packaging', testDir: 'packaging', workers: 1, timeout: 300_000 },
    { name: 'webkit', testDir: 'webkit' },
  ],
});
