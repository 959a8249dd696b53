import { number } from "../lib/format";
import type { Bucket } from "./buckets";

/** An even number, with few digits, that is at least `value`. */
function ceiling(value: number): number {
  const unit = Math.max(2, 10 ** Math.floor(Math.log10(Math.max(1, value))));
  return Math.max(unit, Math.ceil(value / unit) * unit);
}

export function Columns({ buckets }: { buckets: Bucket[] }) {
  const top = ceiling(Math.max(...buckets.map(({ value }) => value)));
  return (
    <div className="columns">
      <div className="scale hint" aria-hidden>
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{number(value)}</span>
        ))}
      </div>
      <ol>
        {buckets.map(({ label, value }) => (
          <li key={label} title={`${label}: ${number(value)}`}>
            {value > 0 && (
              <i role="img" aria-label={`${label}: ${number(value)}`} style={{ height: `${(100 * value) / top}%` }} />
            )}
          </li>
        ))}
      </ol>
      <div className="dates hint" aria-hidden>
        {[0, Math.floor(buckets.length / 2), -1].map((index) => (
          <span key={index}>{buckets.at(index)?.label}</span>
        ))}
      </div>
    </div>
  );
}

interface Bar extends Bucket {
  link?: string;
  tone?: string;
}

export function Bars({ bars }: { bars: Bar[] }) {
  const top = Math.max(1, ...bars.map(({ value }) => value));
  return (
    <ul className="bars">
      {bars.map(({ label, value, link, tone = "" }) => (
        <li key={label}>
          {link ? (
            <a className="clip" href={link}>
              {label}
            </a>
          ) : (
            <span className="clip">{label}</span>
          )}
          <span>
            <i className={tone} style={{ width: `${(100 * value) / top}%` }} />
          </span>
          <span className="muted nowrap">{number(value)}</span>
        </li>
      ))}
    </ul>
  );
}
