import { byId, el, setText } from '../dom.ts';
import type { Fault } from '../systems/system.ts';
import type { FaultSettings } from './back-door.ts';

export class FaultSwitches {
  readonly #switches = new Map<string, HTMLInputElement>();

  constructor(faults: Fault[], onChange: (settings: FaultSettings) => void) {
    const labelOf = ({ name, label, times }: Fault): HTMLElement => {
      const input = el('input', { type: 'checkbox', role: 'switch' });
      input.onchange = () => onChange({ [name]: input.checked && (times ?? true) });
      this.#switches.set(name, input);
      return el('label', {}, label, input);
    };
    for (const [group, members] of Map.groupBy(faults, (fault) => fault.group)) {
      byId('faults').append(el('fieldset', {}, el('legend', {}, group), ...members.map(labelOf)));
    }
  }

  render(active: string[]): void {
    for (const [name, input] of this.#switches) input.checked = active.includes(name);
    setText(byId('fault-count'), active.length ? `${active.length} on` : '');
    byId('guide-heal').hidden = active.length === 0;
    document.body.classList.toggle('is-broken', active.length > 0);
  }
}
