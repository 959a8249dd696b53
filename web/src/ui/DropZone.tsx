import { FileUp } from "lucide-react";
import { useState, type ReactNode } from "react";

export function DropZone({
  title,
  accept,
  multiple,
  onFiles,
  children,
}: {
  title: string;
  accept?: string;
  multiple?: boolean;
  onFiles: (files: File[]) => void;
  children: ReactNode;
}) {
  const [over, setOver] = useState(false);
  const take = (files: FileList | null) => files?.length && onFiles([...files]);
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
        multiple={multiple}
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
