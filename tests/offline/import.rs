//! `policy import`.

use serde_json::json;

use crate::support::{Ran, command, repository, run};

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository("tests/fixtures").join(name)).unwrap()
}

fn import(text: &str, arguments: &[&str]) -> Ran {
    run(command().args(["policy", "import", "-"]).args(arguments), text)
}

/// The policy, which must pass `policy check`, and then the notes.
fn clean_import(text: &str, kind: &str) -> String {
    let imported = import(text, &["--kind", kind]);
    let (notes, policy) = (imported.stderr.clone(), imported.success());
    run(command().args(["policy", "check", "-"]), &policy).success();
    policy + &notes
}

#[test]
fn a_custom_resource_definition_becomes_a_policy() {
    let definition = fixture("widget.crd.yaml");
    let imported = clean_import(&definition, "Widget");
    insta::assert_snapshot!(imported);
    let in_a_bundle = format!("\u{feff}---\nkind: Namespace\n---\n{definition}---\n").replace('\n', "\r\n");
    assert_eq!(clean_import(&in_a_bundle, "example.com.Widget"), imported);
    assert!(!import(&definition, &["--kind", "Widget", "--api-version", "v1alpha1"]).success().contains("spec"));
}

#[test]
fn an_open_api_document_becomes_a_policy() {
    insta::assert_snapshot!(clean_import(&fixture("openapi.yaml"), "Database"));
}

#[test]
fn schemas_that_never_end_or_double_at_each_level_are_cut_short() {
    assert_eq!(clean_import(&fixture("openapi.yaml"), "Loop"), "kind: Loop\n");
    let level = |number: usize| {
        let next = json!({"$ref": format!("#/components/schemas/L{}", number + 1)});
        (format!("L{number}"), json!({"properties": {"left": next, "right": next}}))
    };
    let schemas: serde_json::Map<_, _> = (0..60).map(level).collect();
    let imported = clean_import(&json!({"components": {"schemas": schemas}}).to_string(), "L0");
    assert!(imported.contains("note: the schema is too large"), "{imported}");
}

#[test]
fn a_kind_or_version_that_is_not_in_the_file_gets_those_that_are() {
    import(&fixture("openapi.yaml"), &["--kind", "database"]).fails_with(1, "no kind database; did you mean Database?");
    import(&fixture("widget.crd.yaml"), &["--kind", "Widget", "--api-version", "v2"])
        .fails_with(1, "in example.com/v1alpha1 and example.com/v1; choose one with --api-version");
    let many: serde_json::Map<_, _> = (0..2_000).map(|number| (format!("Kind{number}"), json!({}))).collect();
    let refused = import(&json!({"components": {"schemas": many}}).to_string(), &["--kind", "zzz"]);
    refused.fails_with(1, "it has 2000 kinds, such as Kind0, Kind1, ");
    assert!(refused.stderr.len() < 200, "{}", refused.stderr);
}

#[test]
fn a_refusal_names_its_cause() {
    let template = fixture("widget.crd.yaml").replacen(
        "metadata:",
        "metadata:\n  labels:\n    {{- include \"labels\" . | nindent 4 }}",
        1,
    );
    for (text, cause) in [
        ("{swagger: '2.0', definitions: {Pet: {type: object}}}", "it is Swagger 2"),
        ("{openapi: 3.0.0, components: {schemas: {Pet: {$ref: pet.yaml}}}}", "other files, such as \"pet.yaml\""),
        ("{openapi: 3.0.0, paths: {/pets: {$ref: paths/pets.yaml}}}", "bundle the spec"),
        ("{openapi: 3.0.0, components: {schemas: {$ref: schemas.yaml}}}", "bundle the spec"),
        (&template, "it is a Helm template"),
        ("{typeName: 'AWS::S3::Bucket', properties: {Arn: {type: string}}}", "it is a CloudFormation resource schema"),
        ("kind: Namespace", "no CustomResourceDefinition"),
    ] {
        import(text, &["--kind", "Pet"]).fails_with(1, cause);
        import(text, &[]).fails_with(1, cause);
    }
}

#[test]
fn without_a_kind_every_definition_is_imported_into_one_file() {
    let widget = fixture("widget.crd.yaml");
    let policies = import(&format!("{widget}---\n{}", widget.replace("Widget", "Gadget")), &[]).success();
    let kinds = Vec::from_iter(policies.lines().filter(|line| line.starts_with("kind: ")));
    assert_eq!(kinds, ["kind: example.com.Widget", "kind: example.com.Gadget"]);
    let check = |text: &str| run(command().args(["policy", "check", "-"]), text);
    check(&policies).success();
    check(&format!("{policies}qqq: 1\n")).fails_with(1, &format!("-:{}:1: error", policies.lines().count() + 1));
}

#[test]
fn optional_objects_nulls_and_exclusive_members_are_carried_over() {
    let one_of = |a: &str, b: &str| json!([{"not": {"anyOf": [{"required": [a]}, {"required": [b]}]}}, {"required": [a]}, {"required": [b]}]);
    let members = json!({
        "tls": {"properties": {"enabled": {"type": "boolean", "default": true}}},
        "values": {"nullable": true, "properties": {"name": {"type": "string"}, "ttl": {"type": ["integer", "null"]}}},
        "balancer": {"oneOf": one_of("simple", "hash"), "properties": {"simple": {}, "hash": {}}},
        "route": {"allOf": [{"oneOf": one_of("a", "b")}, {"oneOf": one_of("c", "d")}], "properties": {"a": {}}},
        "zone": {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]},
        "disk": {"properties": {"size": {}}, "x-kubernetes-validations": [{"rule": "self == oldSelf"}]},
    });
    insta::assert_snapshot!(clean_import(
        &json!({"components": {"schemas": {"Mesh": {"properties": members}}}}).to_string(),
        "Mesh"
    ));
}

#[test]
fn a_terraform_schema_becomes_a_policy_that_has_the_shipped_rules() {
    let number = json!({"type": "number", "required": true});
    let scaling = json!({"attributes": {"desired_size": number, "min_size": number, "max_size": number}});
    let attributes = json!({
        "arn": {"type": "string", "computed": true},
        "subnet_ids": {"type": ["set", "string"], "required": true},
        "pin": {"type": "number", "optional": true, "sensitive": true},
        "password": {"type": "string", "optional": true, "write_only": true},
    });
    let block = json!({"attributes": attributes, "block_types": {"scaling_config": {"nesting_mode": "list", "block": scaling}}});
    let types = json!({"aws_eks_node_group": {"block": block}, "random_id": {"block": {"attributes": {"id": {"type": "string", "computed": true}}}}});
    let schemas = json!({"provider_schemas": {"aws": {"resource_schemas": types}}}).to_string();

    insta::assert_snapshot!(clean_import(&schemas, "aws_eks_node_group"));
    assert!(clean_import(&schemas, "terraform.random_id").contains("set `nameField`"));
    import(&schemas, &["--kind", "aws_eks_nodegroup"]).fails_with(1, "did you mean aws_eks_node_group?");
}

#[test]
fn a_base_that_a_schema_and_its_member_share_is_no_recursion() {
    let imported = clean_import(&fixture("shared-base.openapi.yaml"), "Thing");
    assert_eq!(imported, "kind: Thing\nfields:\n  owner.token: {sensitive: true}\n  token: {sensitive: true}\n");
}

#[test]
fn a_required_member_is_sent_although_a_base_calls_it_read_only_and_a_default_is_noted() {
    let schemas = fixture("default-and-required.openapi.yaml");
    insta::assert_snapshot!(clean_import(&schemas, "Service"));
    // Said in one place, the two mean that every answer has the member.
    let in_one_part = schemas.replace("Base: {type: object,", "Base: {type: object, required: [type],");
    assert!(clean_import(&in_one_part, "Service").contains("type: {readOnly: true}"));
}

#[test]
fn a_secret_stays_one_where_the_schema_is_not_followed() {
    let (password, node) = (json!({"format": "password"}), json!({"$ref": "#/components/schemas/Node"}));
    let members = json!({
        "tree": node,
        "target": {"oneOf": [{"properties": {"pass": password}}, {"properties": {"url": {}}}]},
        "addresses": {"items": {"readOnly": true}},
    });
    let schemas = json!({"Thing": {"properties": members}, "Node": {"properties": {"token": password, "next": node}}});
    let imported = clean_import(&json!({"components": {"schemas": schemas}}).to_string(), "Thing");
    for line in ["target.**.pass: {sensitive: true}", "tree.**.token: {sensitive: true}", "addresses: {readOnly: true}"]
    {
        assert!(imported.contains(line), "{imported}");
    }
}
