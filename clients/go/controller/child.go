package controller

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

// Options change how one child is asked for.
type Options struct {
	// AllOrNothing sends none of it while a field is blocked.
	AllOrNothing bool
	// UpdateOnly never creates it, for an object that the operator only adds to.
	UpdateOnly bool
	// Force takes fields that other managers claim. It needs the grant `force`.
	Force bool
	// Context has facts for the policy's expressions. It may overrule hasAutoscaler.
	Context map[string]any
}

type withOptions struct {
	client.Object
	options Options
}

// With gives a child its options, for [Reconciler.Sync] and [Reconciler.Apply].
func With(child client.Object, options Options) client.Object {
	if isNil(child) {
		return nil
	}
	return &withOptions{child, options}
}

// child is one object of an owner.
type child struct {
	desired *unstructured.Unstructured
	options Options
	set     string
	// err says why it cannot be asked for. Of desired, as much is then set as is known.
	err error
	// keepsSelector is for a Service whose pods cannot get their new labels.
	keepsSelector bool
}

func isNil(object client.Object) bool {
	value := reflect.ValueOf(object)
	return !value.IsValid() || (value.Kind() == reflect.Pointer && value.IsNil())
}

func nameOf(object client.Object) string {
	return path.Join(object.GetNamespace(), object.GetName())
}

// kind is its name at the broker.
func (c child) kind() string {
	return cmp.Or(c.desired.GroupVersionKind().Group, "core") + "." + c.desired.GetKind()
}

func (c child) String() string {
	return c.kind() + " " + nameOf(c.desired)
}

func (r *Reconciler) children(owner client.Object, set string, given []client.Object) []child {
	var children []child
	seen := map[string]bool{}
	for _, object := range slices.DeleteFunc(slices.Clone(given), isNil) {
		next := r.child(owner, set, object)
		if seen[next.String()] {
			next.err = invalid("it is among the children twice")
		}
		seen[next.String()], children = true, append(children, next)
	}
	return children
}

func (r *Reconciler) child(owner client.Object, set string, given client.Object) child {
	found := child{desired: &unstructured.Unstructured{}, set: set}
	if wrapped, ok := given.(*withOptions); ok {
		given, found.options = wrapped.Object, wrapped.options
	}
	found.err = r.prepare(owner, given, found.desired)
	return found
}

// prepare fills desired with a checked copy of given, in its right namespace.
func (r *Reconciler) prepare(owner, given client.Object, desired *unstructured.Unstructured) error {
	if isNil(given) {
		return invalid("the object is nil")
	}
	kind, err := r.writer.GroupVersionKindFor(given)
	if err != nil {
		return invalid(fmt.Sprintf("a %T needs its apiVersion and kind, or to be in the operator's scheme", given))
	}
	if desired.Object, err = content(given); err != nil {
		return invalid("it cannot be written as JSON")
	}
	desired.SetGroupVersionKind(kind)
	delete(desired.Object, "status")
	switch {
	case desired.GetName() == "":
		return invalid("an object needs its apiVersion, kind and metadata.name")
	case strings.ContainsAny(desired.GetName(), "/%") || strings.Trim(desired.GetName(), ".") == "":
		return invalid("a name cannot have / or %, or only dots")
	case desired.GetResourceVersion() != "":
		return invalid("it was read from the cluster, and would claim every field; pass only what you want")
	case owner.GetUID() == "":
		return errNoUID
	}
	isNamespaced, err := r.writer.IsObjectNamespaced(desired)
	if err != nil {
		return err
	}
	namespace := ""
	if isNamespaced {
		if namespace = cmp.Or(desired.GetNamespace(), owner.GetNamespace()); namespace == "" {
			return invalid("it needs a namespace")
		}
	}
	desired.SetNamespace(namespace)
	if isNamespaced && !slices.Contains([]string{"", namespace}, owner.GetNamespace()) && refersTo(desired, owner) {
		return invalid("its owner reference leads to another namespace, so Kubernetes would delete it at once")
	}
	return nil
}

func refersTo(object, owner client.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(to metav1.OwnerReference) bool { return to.UID == owner.GetUID() })
}

// leftover stands for a resource that the broker knows of the owner, and that the operator no longer passes.
func (r *Reconciler) leftover(set string, resource *pb.ResourceRef) child {
	at := strings.LastIndex(resource.GetKind(), ".")
	kind := schema.GroupKind{Group: resource.GetKind()[:max(at, 0)], Kind: resource.GetKind()[at+1:]}
	if kind.Group == "core" {
		kind.Group = ""
	}
	found := child{desired: &unstructured.Unstructured{}, set: set}
	namespace, name := path.Split(resource.GetName())
	found.desired.SetNamespace(strings.TrimSuffix(namespace, "/"))
	found.desired.SetName(name)
	found.desired.SetGroupVersionKind(kind.WithVersion("v1"))
	mapping, err := r.writer.RESTMapper().RESTMapping(kind)
	if found.err = err; err == nil {
		found.desired.SetGroupVersionKind(mapping.GroupVersionKind)
	}
	return found
}

// content goes through JSON, as DeepCopy would panic on an int or a []string.
func content(object client.Object) (map[string]any, error) {
	var source any = object
	if loose, ok := object.(runtime.Unstructured); ok {
		source = loose.UnstructuredContent()
	}
	text, err := json.Marshal(source)
	if err != nil {
		return nil, err
	}
	var members map[string]any
	if err := kjson.Unmarshal(text, &members); err != nil {
		return nil, err
	}
	dropUnsetStructs(reflect.ValueOf(source), members)
	return members, nil
}

// dropUnsetStructs does what omitempty does for other types. Otherwise a Service would declare `targetPort: 0`.
func dropUnsetStructs(value reflect.Value, written any) {
	value = reflect.Indirect(value)
	members, _ := written.(map[string]any)
	items, _ := written.([]any)
	switch {
	case value.Kind() == reflect.Slice && value.Len() == len(items):
		for at, item := range items {
			dropUnsetStructs(value.Index(at), item)
		}
	case value.Kind() == reflect.Struct && members != nil:
		for field, inner := range value.Fields() {
			name, flags, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case name == "" && field.Anonymous:
				dropUnsetStructs(inner, members)
			case inner.Kind() == reflect.Struct && inner.IsZero() && strings.Contains(flags, "omitempty"):
				delete(members, name)
			default:
				dropUnsetStructs(inner, members[name])
			}
		}
	}
}
