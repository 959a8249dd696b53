import { number } from "../lib/format";

export function Figures({ values }: { values: Record<string, number> }) {
  return (
    <dl className="figures">
      {Object.entries(values).map(([label, value]) => (
        <div key={label} role="group" aria-label={label}>
          <dt>{label}</dt>
          <dd>{number(value)}</dd>
        </div>
      ))}
    </dl>
  );
}
