import { FileUp } from "lucide-react";
import { useState, type ReactNode } from "react";

export function DropZone({
  title,
  accept,
  onFile,
  children,
}: {
  title: string;
  accept?: string;
  onFile: (file: File) => void;
  children: ReactNode;
}) {
  const [over, setOver] = useState(false);
  const take = (files: FileList | null) => files?.[0] && onFile(files[0]);
  return (
    <label
      className={`drop-zone ${over ? "over" : ""}`}
      onDragOver={(event) => {
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        take(event.dataTransfer.files);
      }}
    >
      <input
        className="visually-hidden"
        type="file"
        aria-label={title}
        accept={accept}
        onChange={({ target }) => {
          take(target.files);
          target.value = "";
        }}
      />
      <span className="glyph large good">
        <FileUp />
      </span>
      <strong>{title}</strong>
      <span className="muted">{children}</span>
    </label>
  );
}
