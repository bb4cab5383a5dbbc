//! Makes the sites.

use std::sync::Arc;

use foldhash::HashMap;

use super::{HoldMarks, ROOT, Site, SiteId, Tree};
use crate::document::{Path, Segment, Selector, Text, Value};
use crate::engine::model::{Claim, Entry, Environment, Field, FieldValue, UNKNOWN_SECRET};
use crate::policy::{Form, ListKind, Policy, Secrecy, Shape};

impl<'a> Site<'a> {
    fn new(parent: SiteId, segment: Segment, shape: Shape<'a>, live: Option<&'a Value>) -> Self {
        Self {
            parent,
            children: Default::default(),
            desired: None,
            wish: None,
            position: 0,
            is_removed: false,
            live,
            live_form: live.map(|value| shape.form(value)),
            live_index: 0,
            has_live_children: false,
            path_weight: 0,
            field: None,
            slot: usize::MAX,
            is_unit: segment.is_item() || shape.is_whole(),
            unit: ROOT,
            item: None,
            list: None,
            clash: None,
            defect: None,
            is_cleared: false,
            has_default: true,
            is_version: false,
            is_visible: !shape.is_write_only(),
            secrecy: match live.filter(|live| shape.form(live) == Form::Single) {
                _ if shape.is_sensitive() => Secrecy::Sensitive,
                Some(live) => shape.secrecy_of(live),
                None => Secrecy::Plain,
            },
            holds: HoldMarks::default(),
            known_writer: None,
            in_flight: None,
            queued: None,
            segment,
            shape,
        }
    }
}

impl<'a> Tree<'a> {
    /// A tree with no fields yet, for `reshape` to fill.
    pub(in crate::engine) fn bare(
        policy: &'a Policy,
        environment: Environment<'a>,
        live: Option<&'a Value>,
        expected_fields: usize,
    ) -> Self {
        let root = Site::new(ROOT, Segment::Key(Text::default()), policy.root(), live);
        let capacity = expected_fields + expected_fields / 2 + 8;
        let mut sites = Vec::with_capacity(capacity);
        sites.push(Site { is_unit: true, live_form: live.map(|_| Form::Members), ..root });
        let by_identity = HashMap::with_capacity_and_hasher(capacity, Default::default());
        let mut tree = Self {
            policy,
            environment,
            sites,
            by_identity,
            with_nulls: None,
            holds: Vec::new(),
            unaddressable: Vec::new(),
            defects: Vec::new(),
            size: super::size::Size::up_to(environment.most_fields),
            aside: Vec::new(),
            managed_fields: Default::default(),
        };
        if let Some(path) = &policy.version_field {
            let id = tree.site_at(path);
            tree[id].is_version = true;
        }
        tree
    }

    /// Adds the stored records that may be above or below the keys of `branch`. The others stay as they are.
    pub(in crate::engine) fn remember(&mut self, fields: &[Arc<Field>], branch: &[Segment]) {
        // Neighbours share most of their path, so the way to the last one is kept.
        let (mut last, mut way) = (&[][..], vec![ROOT]);
        for (slot, field) in fields.iter().enumerate() {
            let segments = field.path.segments();
            if segments.iter().zip(branch).any(|(own, key)| own != key) {
                self.aside.push((slot, Arc::clone(field)));
                continue;
            }
            let shared = last.iter().zip(segments).take_while(|(a, b)| a == b).count();
            way.truncate(shared + 1);
            for segment in &segments[shared..] {
                way.push(self.site_below(way[way.len() - 1], segment));
            }
            last = segments;
            let id = way[way.len() - 1];
            if self[id].field.is_none() {
                (self[id].field, self[id].slot) = (Some(Arc::clone(field)), slot);
            } else {
                self.absorb(id, Field::clone(field));
            }
        }
    }

    /// Adds to a site's record what it does not have yet.
    pub(in crate::engine) fn absorb(&mut self, id: SiteId, other: Field) {
        let field = self.field_mut(id);
        if field.seen.is_none() {
            field.seen = other.seen;
            field.note_write(&other.writer, &other.user, other.written_at);
        }
        field.is_hidden |= other.is_hidden;
        field.filled_in.extend(other.filled_in);
        field.kept.extend(other.kept);
        for entry in other.entries {
            if field.entry(&entry.manager).is_none() {
                field.entries.push(entry);
            }
        }
        field.writes.extend(other.writes);
        for removal in other.removals {
            if field.removal(&removal.manager).is_none() {
                field.removals.push(removal);
            }
        }
        // Fields that were apart may have had holders who now disagree, or whose values are unknown.
        let holders: Vec<_> = self[id].entries().iter().filter(|entry| entry.has_claim()).collect();
        let agree = |pair: &[&Entry]| {
            pair.iter().all(|entry| entry.declared() != Some(&UNKNOWN_SECRET))
                && self.same_or_both_missing(id, pair[0].declared(), pair[1].declared())
        };
        let claim = if holders.windows(2).all(agree) { Claim::Held } else { Claim::Disputed };
        let holders = self.field_mut(id).entries.iter_mut().filter(|entry| entry.has_claim());
        holders.for_each(|entry| entry.set_claim(claim.clone(), entry.since));
    }

    /// Adds what the caller declares.
    pub(in crate::engine) fn declare(&mut self, desired: &'a Value) {
        self[ROOT].desired = Some(desired);
        self.declare_members(ROOT, desired);
    }

    fn declare_members(&mut self, id: SiteId, object: &'a Value) {
        let keys = self.key_fields(id);
        for (key, value) in
            object.as_object().into_iter().flat_map(|object| object.iter()).filter(|(key, _)| !keys.contains(key))
        {
            let child = self.site_below(id, &Segment::Key(key.clone()));
            self.declare_at(child, value);
        }
    }

    fn declare_at(&mut self, id: SiteId, value: &'a Value) {
        if self.size.is_over() {
            return;
        }
        let site = &mut self[id];
        let is_in_set = matches!(site.segment, Segment::Item { selector: Selector::Value(_), .. });
        let live_is_atomic_list =
            site.live_form == Some(Form::Single) && site.live.is_some_and(|live| live.as_list().is_some());
        let form = match site.shape.form(value) {
            Form::Items if live_is_atomic_list => Form::Single,
            _ if is_in_set => Form::Single,
            form @ (Form::Single | Form::Members | Form::Items) => form,
        };
        site.desired = Some(value);
        match form {
            Form::Single => {
                site.secrecy = site.secrecy.max(site.shape.secrecy_of(value));
                site.wish = Some(FieldValue::Value(value.clone()));
            }
            Form::Members => {
                site.wish = (site.is_unit || value.is_empty_container()).then_some(FieldValue::Exists);
                self.declare_members(id, value);
            }
            Form::Items => self.declare_items(id, value.as_list().unwrap_or_default()),
        }
    }

    fn declare_items(&mut self, id: SiteId, values: &'a [Value]) {
        self.add_live_items(id);
        let (mut order, is_nullable) = (Vec::new(), self[id].shape.any_item().is_nullable());
        for (position, item) in self[id]
            .shape
            .items(values)
            .into_iter()
            .enumerate()
            .filter(|(_, item)| is_nullable || !item.value.is_null())
        {
            let child = self.site_for(id, item.identity, &item.segment, None);
            (self[child].segment, self[child].position) = (item.segment.clone(), position);
            self.declare_at(child, item.value);
            order.push(item.segment);
        }
        let site = &mut self[id];
        site.wish = match () {
            () if site.is_unit => Some(FieldValue::Exists),
            () if order.is_empty() => Some(FieldValue::EmptyList),
            () => site.shape.is_ordered().then(|| FieldValue::Order(order.into())),
        };
    }

    /// Marks the paths that an edit removes.
    pub(in crate::engine) fn mark_removed(&mut self, paths: &'a [Path]) {
        for path in paths {
            match self
                .policy
                .real_path(path)
                .segments()
                .iter()
                .try_fold(ROOT, |id, segment| self.addressed(id, segment))
                .filter(|id| !self[*id].is_version)
            {
                Some(id) => self[id].is_removed = true,
                None => self.unaddressable.push(path),
            }
        }
    }

    /// The site that a person's `segment` names, unless it leads into a value that is one field.
    fn addressed(&mut self, id: SiteId, segment: &Segment) -> Option<SiteId> {
        let site = &self[id];
        let is_key_field = segment.key().is_some_and(|key| self.key_fields(id).contains(key));
        let segment = match (segment, site.shape.list_kind()) {
            _ if site.live.is_none_or(|live| !live.is_container()) => segment.clone(),
            _ if site.live_form == Some(Form::Single) || is_key_field => return None,
            (Segment::Key(_), _) if site.live_form == Some(Form::Members) => segment.clone(),
            (Segment::Index(_), ListKind::Positional)
            | (Segment::Item { selector: Selector::Value(_), .. }, ListKind::Set) => segment.clone(),
            (Segment::Item { selector: Selector::Keys(given), nth }, kind) if given.len() == kind.key_names().len() => {
                let in_order = kind
                    .key_names()
                    .into_iter()
                    .map(|key| given.iter().find(|(name, _)| name == key).cloned())
                    .collect::<Option<_>>()?;
                Segment::Item { selector: Selector::Keys(in_order), nth: *nth }
            }
            _ => return None,
        };
        Some(self.site_below(id, &segment))
    }

    /// Adds the parts of live that matter although nobody names them: what the policy watches, and
    /// what a write would displace. Call it last.
    pub(in crate::engine) fn survey(&mut self) {
        let mut is_displaced = Vec::new();
        let mut id = ROOT;
        while id < self.len() && !self.size.is_over() {
            let clash = self[self[id].parent].clash.or(self.clashes(id).then_some(id));
            self[id].clash = clash;
            let (site, parent) = (&self[id], &self[self[id].parent]);
            let is_member = parent.desired.is_some()
                && site.segment.key().is_some_and(|key| parent.shape.one_of().iter().any(|group| group.contains(key)));
            let may_be_pruned = site.desired.is_none() && parent.may_prune();
            let is_replaced = site.is_removed
                || may_be_pruned
                || is_member
                || clash == Some(id)
                || site.wish.as_ref().is_some_and(FieldValue::is_single);
            is_displaced.push(is_replaced || is_displaced.get(site.parent) == Some(&true));
            self.add_live_children(id, is_displaced[id] || self[id].may_prune());
            id += 1;
        }
    }

    fn clashes(&self, id: SiteId) -> bool {
        let site = &self[id];
        let Some(desired) =
            site.desired.filter(|_| id != ROOT && !site.wish.as_ref().is_some_and(FieldValue::is_single))
        else {
            return false;
        };
        let is_list = desired.as_list().is_some();
        site.live_form.is_some_and(|form| form != if is_list { Form::Items } else { Form::Members }) && site.is_visible
            || site.entries().iter().any(|entry| entry.declared().is_some_and(|wish| !self.fits(wish, is_list)))
            || site.children.iter().any(|child| self[*child].segment.is_item() != is_list && !self[*child].is_version)
    }

    /// Whether `wish` can hold at a place where the caller wants a list, or else an object.
    pub fn fits(&self, wish: &FieldValue, is_list: bool) -> bool {
        match wish {
            FieldValue::Value(_) | FieldValue::Secret(_) => false,
            FieldValue::Order(_) => is_list,
            FieldValue::Exists | FieldValue::EmptyList => true,
        }
    }

    fn add_live_children(&mut self, id: SiteId, all: bool) {
        let site = &self[id];
        let is_watched = site.shape.is_watched();
        let is_object = site.live_form == Some(Form::Members);
        let is_desired_object = site.desired.is_some_and(|v| v.as_object().is_some())
            && !site.wish.as_ref().is_some_and(FieldValue::is_single);
        let mut keys: Vec<&Text> = Vec::new();
        if is_desired_object {
            keys.extend(site.shape.one_of().iter().flatten());
        }
        if is_watched && (is_object || is_desired_object) {
            keys.extend(site.shape.watched_keys());
        }
        if let Some(live) = site.live.and_then(Value::as_object).filter(|_| is_object && (all || is_watched)) {
            keys.extend(live.iter().map(|(key, _)| key).filter(|key| all || site.shape.key(key).is_watched()));
        }
        let key_fields = self.key_fields(id);
        for key in keys.into_iter().filter(|key| !key_fields.contains(key)) {
            self.site_below(id, &Segment::Key(key.clone()));
        }
        if all || is_watched {
            self.add_live_items(id);
        }
    }

    pub(in crate::engine) fn site_at(&mut self, path: &Path) -> SiteId {
        path.segments().iter().fold(ROOT, |id, segment| self.site_below(id, segment))
    }

    /// The child of `parent` that `segment` names, made if there is none.
    pub(in crate::engine) fn site_below(&mut self, parent: SiteId, segment: &Segment) -> SiteId {
        let live = match segment {
            Segment::Key(key) => {
                self.add_caseless_members(parent);
                self[parent].live.filter(|_| self[parent].live_form == Some(Form::Members)).and_then(|v| v.get(key))
            }
            Segment::Index(_) | Segment::Item { .. } => {
                self.add_live_items(parent);
                None
            }
        };
        self.site_for(parent, self[parent].shape.identity(segment), segment, live)
    }

    /// Whatever spelling then leads to such a member, its site has live's.
    fn add_caseless_members(&mut self, id: SiteId) {
        let site = &mut self[id];
        let is_due = site.shape.is_caseless() && site.live_form == Some(Form::Members) && !site.has_live_children;
        let Some(object) = site.live.and_then(Value::as_object).filter(|_| is_due) else { return };
        site.has_live_children = true;
        for (name, value) in object.iter() {
            let segment = Segment::Key(name.clone());
            self.site_for(id, self[id].shape.identity(&segment), &segment, Some(value));
        }
    }

    /// Items are told apart only together, so a list's live items all get sites at once.
    fn add_live_items(&mut self, id: SiteId) {
        let site = &mut self[id];
        let Some(values) = site
            .live
            .and_then(Value::as_list)
            .filter(|_| site.live_form == Some(Form::Items) && !site.has_live_children)
        else {
            return;
        };
        site.has_live_children = true;
        for (index, item) in site.shape.items(values).into_iter().enumerate() {
            let child = self.site_for(id, item.identity, &item.segment, Some(item.value));
            self[child].live_index = index;
            if matches!(item.segment, Segment::Item { selector: Selector::Value(_), .. }) {
                self[child].live_form = Some(Form::Single);
            }
        }
    }

    fn site_for(&mut self, parent: SiteId, identity: Segment, segment: &Segment, live: Option<&'a Value>) -> SiteId {
        let unused = self.sites.len();
        let id = *self.by_identity.entry((parent, identity)).or_insert(unused);
        if id == unused {
            let above = &self.sites[parent];
            let mut site = Site::new(parent, segment.clone(), above.shape.child(segment), live);
            site.unit = if above.is_unit { parent } else { above.unit };
            site.item = if segment.is_item() { Some(id) } else { above.item };
            site.list = above.list.or((segment.is_item() || above.shape.text().is_some()).then_some(parent));
            site.is_cleared =
                live.is_some_and(|live| above.is_cleared || (!segment.is_item() && site.shape.is_cleared(live)));
            site.has_default = above.has_default && (above.live.is_some() || !above.shape.is_optional());
            site.path_weight = above.path_weight + segment.weight();
            self.size.add(site.path_weight);
            self.sites.push(site);
            self.sites[parent].children.push(id);
        }
        id
    }
}
