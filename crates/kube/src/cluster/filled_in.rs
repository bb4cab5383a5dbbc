//! Rules for the fields that manifests leave empty for a controller to fill in. No schema tells of them.

/// `Cg==` is a line break, which older manifests use as a placeholder.
const INJECTED: &str = r#"rules:
  - name: left-to-the-server
    path: "**.caBundle"
    when: desiredValue in ["", "Cg=="]
    mode: never
    because: an empty bundle is left for an injector to fill in
"#;

/// The end of a new policy for `kind`.
pub fn rules_for(kind: &str) -> &'static str {
    match kind {
        "apiextensions.k8s.io.CustomResourceDefinition" | "apiregistration.k8s.io.APIService" => INJECTED,

        _ => "",
    }
}
