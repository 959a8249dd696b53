export function Meter({
  label,
  fraction,
  role = "meter",
}: {
  label: string;
  fraction: number;
  role?: "meter" | "progressbar";
}) {
  const percent = Math.round(100 * Math.min(1, fraction));
  return (
    <div className="meter" role={role} aria-label={label} aria-valuenow={percent} aria-valuemin={0} aria-valuemax={100}>
      <div style={{ width: `${percent}%` }} />
    </div>
  );
}
