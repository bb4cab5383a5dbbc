package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

func nameOf(object client.Object) string {
	return path.Join(object.GetNamespace(), object.GetName())
}

// prepare gives a checked copy of desired, in its right namespace.
func (r *Reconciler) prepare(owner client.Object, given *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if owner.GetUID() == "" {
		return nil, errors.New("fieldwarden: the owner has no uid; pass the object that the cluster gave")
	}
	// DeepCopy would panic on an int or a []string.
	text, err := json.Marshal(given.Object)
	desired := &unstructured.Unstructured{}
	if err == nil {
		err = desired.UnmarshalJSON(text)
	}
	switch {
	case given.GetAPIVersion() == "" || given.GetKind() == "" || (err == nil && desired.GetName() == ""):
		return nil, errors.New("fieldwarden: an object needs its apiVersion, kind and metadata.name")
	case err != nil:
		return nil, fmt.Errorf("fieldwarden: %w", err)
	case desired.GetResourceVersion() != "":
		return nil, fmt.Errorf("fieldwarden: the desired %s was read from the cluster, and would claim every field; "+
			"pass only what you want", nameOf(desired))
	}
	delete(desired.Object, "status")
	isNamespaced, err := r.writer.IsObjectNamespaced(desired)
	if err != nil {
		return nil, err
	}
	namespace := ""
	if isNamespaced {
		if namespace = cmp.Or(desired.GetNamespace(), owner.GetNamespace()); namespace == "" {
			return nil, fmt.Errorf("fieldwarden: the %s %s needs a namespace", desired.GetKind(), desired.GetName())
		}
	}
	desired.SetNamespace(namespace)
	return desired, nil
}

// read gives nil only if the cluster says that the object does not exist.
func (r *Reconciler) read(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := reference(object)
	if err := r.reader.Get(ctx, client.ObjectKeyFromObject(object), live); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}

func reference(object *unstructured.Unstructured) *unstructured.Unstructured {
	named := &unstructured.Unstructured{}
	named.SetGroupVersionKind(object.GroupVersionKind())
	named.SetNamespace(object.GetNamespace())
	named.SetName(object.GetName())
	return named
}

func (r *Reconciler) request(
	ctx context.Context, owner client.Object, desired, live *unstructured.Unstructured, intent pb.Intent,
) (*pb.ProposeRequest, error) {
	desiredJSON, err := desired.MarshalJSON()
	if err != nil {
		return nil, err
	}
	observed, uid, annotations := fieldwarden.Missing(), "", map[string]string{}
	if live != nil {
		liveJSON, err := live.MarshalJSON()
		if err != nil {
			return nil, err
		}
		observed, uid = fieldwarden.Live(liveJSON), string(live.GetUID())
		maps.Copy(annotations, live.GetAnnotations())
	}
	maps.Copy(annotations, desired.GetAnnotations())
	kind := cmp.Or(desired.GroupVersionKind().Group, "core") + "." + desired.GetKind()
	request := fieldwarden.NewRequest(kind, nameOf(desired), r.controller+"/"+nameOf(owner), desiredJSON, observed)
	request.Resource.Scope, request.Uid, request.Annotations, request.Intent = r.Scope, uid, annotations, intent
	request.Source = &pb.Source{Name: nameOf(owner), Uid: string(owner.GetUID()), Generation: owner.GetGeneration()}

	if request.Custody, err = r.custody(ctx, owner, live, intent); err != nil {
		return nil, err
	}

	_, hasCount, _ := unstructured.NestedFieldNoCopy(desired.Object, "spec", "replicas")
	if hasCount && desired.GetNamespace() != "" && intent != pb.Intent_INTENT_DELETE {
		// They are read after the object, so that one which has scaled it cannot be missed.
		hasAutoscaler, err := r.hasAutoscaler(ctx, desired, live)
		if err != nil {
			return nil, fmt.Errorf("fieldwarden: cannot tell whether an autoscaler sets the replicas: %w", err)
		}
		request.ContextJson = fmt.Sprintf(`{"hasAutoscaler":%t}`, hasAutoscaler)
	}
	return request, nil
}

// wentBack says whether live, which was read after the broker had called an earlier read of that uid outdated, is
// outdated too. The cluster has then been restored.
func wentBack(live *unstructured.Unstructured, uid string, knownVersion int64) bool {
	if live == nil || string(live.GetUID()) != uid {
		return false
	}
	version, err := strconv.ParseInt(live.GetResourceVersion(), 10, 64)
	return err == nil && version < knownVersion
}
