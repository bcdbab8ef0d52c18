/** All that the notice and the version picker say. Each is a whole sentence or label. */
export const WORDS = {
  queued: 'Waiting to be sent.',

  // How a reply ended, if it is not whole.
  stopped: 'This reply was stopped.',
  interrupted: 'This reply was cut off.',
  failed: 'This reply could not be finished.',
  withheld: 'This reply was withdrawn.',
  tooLong: 'This reply reached its length limit.',

  // Why it is not saved.
  retrying: 'Still trying to save this.',
  notSent: 'Not sent.',
  notSaved: 'Not saved.',
  mismatch: 'The saved copy is not the same as this.',
  unverified: 'We could not check that this was saved.',
  denied: 'Not saved, as this chat is no longer available.',
  missing: 'This is no longer in the saved chat.',
  otherVersion: 'This version is not the saved one.',

  // What follows from that.
  onDevice: 'It is kept on this device.',
  onlyInPage: 'It will be lost if you close this page.',
  notRemembered: 'The assistant may not remember it.',

  retry: 'Retry',
  restore: 'Restore',
  accept: 'Dismiss',
  useSaved: 'Use the saved copy',
  discard: 'Discard',
  cancel: 'Cancel',
  confirmDiscard: 'Discard this message? It is removed from this device and from the saved chat.',
  confirmDiscardEdit:
    'Discard this version and its reply? They are removed from this device and from the saved chat.',
  confirmUseSaved: 'Replace this text with the saved copy?',

  previousVersion: 'Previous version',
  nextVersion: 'Next version',
  /** Both are counted from 1. */
  version: (number: number, count: number): string => `Version ${number} of ${count}`,
};

export type Words = typeof WORDS;

/** The names of the words that are plain text. */
export type Phrase = Exclude<keyof Words, 'version'>;
