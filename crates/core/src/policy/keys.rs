//! Every key that a policy may have. The reader knows its keys from here, and the schema is made from it.

use super::Mode;
use Form::*;

pub struct Key {
    pub name: &'static str,
    pub form: Form,
    pub about: &'static str,
    pub default: Option<&'static str>,
    pub is_required: bool,
}

/// What a value looks like.
pub enum Form {
    Any,
    Flag,
    Count,
    Text,
    Name,
    Path,
    Pattern,
    Duration,
    Expression,
    /// Names of members, or a map from names to expressions.
    Keys,
    /// A map from names to expressions.
    Definitions,
    Words(&'static [&'static str]),
    Modes(fn(Mode) -> bool),
    /// One, or a list of them.
    Several(&'static Form),
    Either(&'static [Form]),
    Map(&'static [Key]),
    ListOf(&'static [Key]),
    MapOf(&'static [Key]),
}

const fn key(name: &'static str, form: Form, about: &'static str) -> Key {
    Key { name, form, about, default: None, is_required: false }
}

impl Key {
    const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }
}

#[rustfmt::skip]
pub const POLICY: &[Key] = &[
    key("apiVersion", Words(&["fieldwarden/v1"]),
        "The version of this format.").or("fieldwarden/v1"),
    key("kind", Name,
        "The kind of resource that this policy governs, such as apps.Deployment.").required(),
    key("for", Map(TARGET),
        "Makes this an exception: it has only rules, which come before those of the kind's policy for these resources."),
    key("versionField", Path,
        "The path of the target's etag or resourceVersion, outside any list. Every update carries its live value."),
    key("nameField", Path,
        "For Terraform: the attribute whose value names a resource, such as arn."),
    key("format", Words(&["merge", "jsonPatch"]),
        "The patch format for requests that name none: merge (RFC 7396) or jsonPatch (RFC 6902).").or("merge"),
    key("readLag", Duration,
        "How long after a write a read may still show the old value.").or("0s"),
    key("inFlightFor", Duration,
        "How long an accepted write is awaited before it is sent again.").or("15m"),
    key("fight", Map(FIGHT),
        "When set-backs count as a fight, and what follows."),
    key("annotationPrefix", Text,
        "An annotation with this prefix that no override names warns OVERRIDE_REFUSED."),
    key("attribution", Words(&["managedFields"]),
        "Where to learn outside writers' names: Kubernetes' metadata.managedFields."),
    key("targetVersion", Name,
        "The version of the target's API that the policy describes, such as v1. The kube commands read and write only that one."),
    key("extends", Name,
        "The policy to start from: builtin/KIND for a shipped one, or else another policy's kind."),
    key("updateGroups", ListOf(GROUP),
        "For a target that takes one sort of change in a call. A patch has the changes of the first group that has any."),
    key("define", Definitions,
        "Named expressions, which the policy's other expressions use by name. A name may have parameters, as in runs(region)."),
    key("fields", MapOf(TRAITS),
        "What the data is: a map from pattern to traits. A place gets the traits of every pattern that matches it."),
    key("rules", ListOf(RULE),
        "Who decides. The first rule that covers a field and whose condition holds wins; with none, the field is enforced."),
    key("overrides", MapOf(OVERRIDE),
        "What annotations may change, by the name that expressions read as overrides.NAME."),
];

#[rustfmt::skip]
pub const TARGET: &[Key] = &[
    key("scope", Text,
        "The resources' scope. Left out, it is the default one, whose name is empty."),
    key("name", Name,
        "A resource's name, or the start of some followed by *.").required(),
];

#[rustfmt::skip]
pub const FIGHT: &[Key] = &[
    key("after", Count,
        "How many set-backs of one field by one writer make a fight.").or("3"),
    key("within", Duration,
        "How soon each set-back must follow the one before. If set, it is also the length of a back-off, which is otherwise 10m.").or("24h"),
    key("then", Words(&["report", "backoff"]),
        "report only warns; backoff also leaves the field alone for a while.").or("report"),
];

#[rustfmt::skip]
pub const GROUP: &[Key] = &[
    key("name", Name,
        "The answer's update_group.").required(),
    key("path", Several(&Pattern),
        "A pattern or a list of them.").required(),
];

#[rustfmt::skip]
pub const TRAITS: &[Key] = &[
    key("keys", Keys,
        "The members that identify each item of this list, or a map from each key's name to an expression over `value`, the item."),
    key("list", Words(&["set", "positional", "atomic"]),
        "How the items of a list without keys are identified: by value (set), by index (positional) or not at all (atomic, the default)."),
    key("ordered", Flag,
        "The order of a manager's own items in this keyed list or set is a field."),
    key("atomic", Flag,
        "This object is one field."),
    key("whole", Flag,
        "This object is created and removed as one, but its fields are owned separately."),
    key("compare", Either(&[Words(&["exact", "number", "quantity", "duration", "timestamp", "version", "caseless", "dns", "json", "jsonUnordered"]), Map(COMPARE)]),
        "Which spellings are the same value, and how values are ordered."),
    key("missingMeans", Any,
        "The value that the target means when it leaves this field out."),
    key("range", Map(RANGE),
        "Bounds on the value."),
    key("follows", Expression,
        "The value that this field must equal. Its declared value is never sent."),
    key("oneOf", Several(&Several(&Text)),
        "Members of this object that exclude each other: writing one removes the others. A list of lists gives several such groups."),
    key("pending", Expression,
        "The value that the target has queued for this field, or null."),
    key("sensitive", Flag,
        "Values here and below are never stored or shown; only a keyed digest is kept."),
    key("writeOnly", Flag,
        "Sensitive, and live shows a mask or nothing, so the value is sent when the caller changes it."),
    key("readOnly", Flag,
        "The target returns this but refuses it: it is never sent, and is left out of the full document and of lists that are sent whole."),
    key("text", Either(&[Words(&["json", "yaml"]), Map(TEXT)]),
        "The string holds a document, whose parts are fields."),
    key("members", Words(&["exact", "caseless"]),
        "Whether the case of this object's member names counts."),
    key("aliasOf", Pattern,
        "What a caller declares here, it declares at this path."),
    key("encode", Words(&["base64"]),
        "With aliasOf: how each string is encoded on the way."),
    key("nullable", Flag,
        "At and below this place, null is a value."),
    key("clearWith", Any,
        "The target takes a missing field for no change, so a removal is sent as this value."),
    key("optional", Flag,
        "The missingMeans inside this object apply only while it exists."),
    key("required", Flag,
        "Its list item, `whole` object or resource is invalid without it."),
    key("filledIn", Flag,
        "The target sets it where nobody does, so it keeps nothing from being removed."),
    key("hidden", Either(&[Flag, Words(&["values", "strings", "credentials"])]),
        "Store and show only a digest: of everything here and below, or by default of its values, its strings, or the strings under names that suggest a credential."),
];

#[rustfmt::skip]
pub const COMPARE: &[Key] = &[
    key("order", Several(&Any),
        "The values, least first."),
    key("normalize", Expression,
        "An expression of `value`. Values with equal results are equal."),
];

#[rustfmt::skip]
pub const TEXT: &[Key] = &[
    key("split", Text,
        "What stands between the items of a list of strings.").required(),
];

#[rustfmt::skip]
pub const RANGE: &[Key] = &[
    key("min", Expression,
        "The least value allowed; null for no bound."),
    key("max", Expression,
        "The greatest value allowed; null for no bound."),
    key("when", Expression,
        "The range applies only while this holds."),
    key("requested", Words(&["reject", "clamp"]),
        "What happens to a newly declared value that is out of range: the request is rejected, or the nearest bound is used.").or("reject"),
    key("live", Words(&["adjust", "reject"]),
        "What happens when a patch moves a bound past the live value: the value moves with it, or the request is rejected.").or("adjust"),
];

#[rustfmt::skip]
pub const RULE: &[Key] = &[
    key("path", Several(&Pattern),
        "A pattern or a list of them; \"**\" is the whole resource.").required(),
    key("name", Name,
        "The rule's name in reasons. The default is its place, such as rules[0]."),
    key("when", Expression,
        "The rule applies only while this holds."),
    key("mode", Modes(|_| true),
        "When the declared value is sent: whenever live differs (enforce), on creation (initial; immutable also blocks later differences), when the caller changes it (onChange), when live is below or above it (atLeast, atMost), or not at all (never; absent also removes the field). Not with owner.").or("enforce"),
    key("owner", Name,
        "The manager that the field belongs to, even if it never calls. It includes the names below it."),
    key("others", Modes(Mode::suits_others),
        "With owner: the mode for everyone else.").or("initial"),
    key("precedence", Several(&Name),
        "With enforce and no owner: managers, strongest first. One takes the field from those listed later or not at all."),
    key("onDrop", Words(&["remove", "keep", "restore"]),
        "What happens when a manager stops declaring the field. The default is remove under enforce with no owner, and keep otherwise."),
    key("prune", Flag,
        "Remove what no manager declares from the objects and lists that the path names."),
    key("restrain", Several(&Name),
        "With initial, onChange, atLeast or atMost: the writers whom the gate holds to it, or \"*\" for all."),
    key("fight", Words(&["ignore"]),
        "Set-backs of these fields make no fight. A rule that says nothing else leaves them to the rules after it."),
    key("because", Text,
        "A sentence to show in reasons."),
];

#[rustfmt::skip]
pub const OVERRIDE: &[Key] = &[
    key("annotation", Text,
        "The annotation to read.").required(),
    key("key", Text,
        "The annotation is a JSON object; read this member."),
    key("type", Words(&["string", "bool", "number", "duration", "quantity", "list"]),
        "How the annotation is parsed. A list is comma-separated.").required(),
    key("min", Any,
        "The least number, duration or quantity allowed."),
    key("max", Any,
        "The greatest number, duration or quantity allowed."),
    key("allowed", Any,
        "The permitted values; for a list, the permitted items."),
    key("when", Expression,
        "The override may be used only where this holds."),
    key("path", Path,
        "The place in the desired document to set, without wildcards."),
    key("merge", Words(&["replace", "append"]),
        "With path: replace the value, or append to a list without repeats.").or("replace"),
    key("default", Any,
        "The value of overrides.NAME when the annotation is not set. It is never written to path."),
];
