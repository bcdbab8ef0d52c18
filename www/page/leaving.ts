let isOnPurpose = false;

/** Has the browser ask first, when leaving could lose text. */
export function warnBeforeLeaving(isSafeToLeave: () => boolean): void {
  addEventListener('beforeunload', (event) => {
    if (!isOnPurpose && !isSafeToLeave()) event.preventDefault();
  });
}

export function reloadWithoutWarning(): void {
  isOnPurpose = true;
  location.reload();
}
