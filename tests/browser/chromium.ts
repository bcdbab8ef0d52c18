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

export const launchOptions = {
  executablePath: process.env.CHROMIUM,
  args: [
    '--disable-background-networking',
    '--disable-component-update',
    `--disable-features=${DISABLED_FEATURES}`,
  ],
};
