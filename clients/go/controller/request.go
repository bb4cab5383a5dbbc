package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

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
	ctx context.Context, owner client.Object, next child, live *unstructured.Unstructured, intent pb.Intent,
) (*pb.ProposeRequest, error) {
	desired, observed, uid, annotations := next.desired, fieldwarden.Missing(), "", map[string]string{}
	if live != nil {
		liveJSON, err := live.MarshalJSON()
		if err != nil {
			return nil, err
		}
		observed, uid = fieldwarden.Live(liveJSON), string(live.GetUID())
		maps.Copy(annotations, live.GetAnnotations())
		if selector, isSet, _ := unstructured.NestedMap(live.Object, "spec", "selector"); isSet && next.keepsSelector {
			desired = desired.DeepCopy()
			_ = unstructured.SetNestedMap(desired.Object, selector, "spec", "selector")
		}
	}
	desiredJSON, err := desired.MarshalJSON()
	if err != nil {
		return nil, err
	}
	maps.Copy(annotations, desired.GetAnnotations())
	request := fieldwarden.NewRequest(next.kind(), nameOf(desired), r.manager(owner), desiredJSON, observed)
	request.Resource.Scope, request.Uid, request.Annotations, request.Intent = r.Scope, uid, annotations, intent
	request.Source = &pb.Source{Name: nameOf(owner), Uid: string(owner.GetUID()), Generation: owner.GetGeneration()}
	request.ValidateOnly, request.Partial = r.isDryRun, intent == pb.Intent_INTENT_LEAVE
	if intent == pb.Intent_INTENT_UNSPECIFIED {
		request.AllOrNothing, request.Force = next.options.AllOrNothing, next.options.Force
		// A new Service would select no pods.
		request.UpdateOnly = next.options.UpdateOnly || next.keepsSelector
	}
	if request.Custody, err = r.custody(ctx, owner, next, live, intent); err != nil {
		return nil, err
	}
	request.ContextJson, err = r.facts(ctx, next, live, intent)
	return request, err
}

// facts gives the context of the policy's expressions.
func (r *Reconciler) facts(ctx context.Context, next child, live *unstructured.Unstructured, intent pb.Intent) (string, error) {
	facts := map[string]any{}
	_, hasCount, _ := unstructured.NestedFieldNoCopy(next.desired.Object, "spec", "replicas")
	_, isGiven := next.options.Context["hasAutoscaler"]
	if hasCount && !isGiven && next.desired.GetNamespace() != "" && intent == pb.Intent_INTENT_UNSPECIFIED {
		// They are read after the object, so that one which has scaled it cannot be missed.
		hasAutoscaler, err := r.hasAutoscaler(ctx, next.desired, live)
		if err != nil {
			return "", fmt.Errorf("fieldwarden: cannot tell whether an autoscaler sets the replicas: %w", err)
		}
		facts["hasAutoscaler"] = hasAutoscaler
	}
	maps.Copy(facts, next.options.Context)
	text, err := json.Marshal(facts)
	if err != nil {
		return "", invalid("its context cannot be written as JSON")
	}
	return string(text), nil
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
