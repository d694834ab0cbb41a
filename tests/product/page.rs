//! The HTML report, as a browser reads it.

use warpsmith_testkit::{Failed, tool};

use crate::shell::Shell;

/// A compiler whose name and message are both markup.
const HOSTILE: &str = r#"echo 'LLVM ERROR: <img src=x onerror=alert(1)><script>' >&2; exit 1 # {in} {out} </code><h6>"#;

pub(crate) fn shows_hostile_text_as_text() -> Result<(), Failed> {
    let Some(chromium) = tool("chromium") else { return Ok(()) };
    let shell = Shell::new()?.with("HOSTILE", HOSTILE).with("CHROMIUM", chromium);
    shell.expect(1, r#"warpsmith fuzz --compiler "$HOSTILE" --cases 1"#)?;
    shell.expect(0, r#"echo '; <style>*{display:none}</style>' >> "$(ls findings/*/case.ll)" && warpsmith report"#)?;
    let quiet =
        "--no-first-run --disable-background-networking --disable-component-update --disable-sync --disable-quic";
    // Chromium does not start as root with its sandbox on.
    let sandbox = r#"$([ "$(id -u)" = 0 ] && echo --no-sandbox)"#;
    let browser =
        format!(r#""$CHROMIUM" --headless --disable-gpu {quiet} {sandbox} --user-data-dir=profile --dump-dom"#);
    let dom = shell.expect(0, &format!("{browser} 'file://{}'", shell.path("findings/report.html").display()))?;

    assert!(dom.contains("<h1>1 finding in 1 cases</h1>") && dom.contains("<polyline"), "{dom}");
    for (tag, allowed) in [("img", 0), ("script", 0), ("h6", 0), ("style", 1)] {
        assert_eq!(dom.matches(&format!("<{tag}")).count(), allowed, "<{tag}> in {dom}");
        assert!(dom.contains(&format!("&lt;{tag}")), "no text <{tag}> in {dom}");
    }
    Ok(())
}
