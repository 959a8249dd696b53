import { Component, type ReactNode } from "react";
import { Failed } from "../ui/States";

/** Keeps a page that fails, or whose code can't be fetched after an upgrade, from blanking the whole app. */
export class Crash extends Component<{ children: ReactNode }, { error: Error | null }> {
  state = { error: null };

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    return this.state.error ? <Failed error={this.state.error} retry={() => location.reload()} /> : this.props.children;
  }
}
