import { number } from "../lib/format";

export function Figures({ values }: { values: Record<string, number> }) {
  return (
    <div className="figures">
      {Object.entries(values).map(([label, value]) => (
        <dl key={label}>
          <dt>{label}</dt>
          <dd>{number(value)}</dd>
        </dl>
      ))}
    </div>
  );
}
