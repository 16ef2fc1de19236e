import { useEffect, useState } from "preact/hooks";

/** The value, once it has stopped changing. It keeps typing and scrolling from flooding the server. */
export function useSettled<T extends string | number>(value: T, delay_ms: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay_ms);
    return () => clearTimeout(timer);
  }, [value, delay_ms]);
  return settled;
}
