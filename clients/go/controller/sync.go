package controller

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

// syncedSet marks at the broker what Sync has applied, so that it prunes nothing of Apply's.
const syncedSet = "children"

// A child that has not been brought up to date may still need one of these.
var neededByPods = []string{"core.ConfigMap", "core.Secret", "core.PersistentVolumeClaim", "core.ServiceAccount"}

// sync has the same rules as crates/kube/src/operator/sync.rs.
func (r *Reconciler) sync(ctx context.Context, owner client.Object, wanted []child) []Child {
	declared, err := r.declared(ctx, owner)
	if err != nil {
		return []Child{{Err: err}}
	}
	results := make([]Child, len(wanted))
	// Services come last, so that they can tell whether their pods have got their labels.
	for _, areServices := range []bool{false, true} {
		for at, next := range wanted {
			if (next.kind() == "core.Service") == areServices {
				next.keepsSelector = areServices && selectsStuckPods(next, wanted, results)
				if !slices.ContainsFunc(declared, func(found *pb.DeclaredResource) bool { return nameAtBroker(found) == next.String() }) {
					next.err = r.checkTakeover(ctx, owner, next)
				}
				results[at] = r.apply(ctx, owner, next)
			}
		}
	}
	isSettled := !slices.ContainsFunc(results, func(result Child) bool { return result.reason() != inSync })
	for _, gone := range r.leftovers(syncedSet, declared, wanted) {
		if !isSettled && mayBeNeeded(gone, wanted) {
			results = append(results, Child{Name: gone.String(), IsUnwanted: true, isPutOff: true})
		} else {
			results = append(results, r.remove(ctx, owner, gone))
		}
	}
	return results
}

func nameAtBroker(found *pb.DeclaredResource) string {
	return found.GetResource().GetKind() + " " + found.GetResource().GetName()
}

func (r *Reconciler) leftovers(set string, declared []*pb.DeclaredResource, wanted []child) []child {
	names := map[string]bool{}
	for _, next := range wanted {
		names[next.String()] = true
	}
	var gone []child
	for _, found := range declared {
		if slices.Contains(found.GetSets(), set) && !names[nameAtBroker(found)] {
			gone = append(gone, r.leftover(set, found.GetResource()))
		}
	}
	return gone
}

// mayBeNeeded is for while some child is not in sync. That may be the successor, or the very same under a name that is unknown.
func mayBeNeeded(gone child, wanted []child) bool {
	return slices.Contains(neededByPods, gone.kind()) ||
		slices.ContainsFunc(wanted, func(next child) bool { return next.err != nil || next.kind() == gone.kind() })
}

// selectsStuckPods says whether the Service is for a workload whose template has not got the labels that it should.
func selectsStuckPods(service child, wanted []child, results []Child) bool {
	selector, _, _ := unstructured.NestedStringMap(service.desired.Object, "spec", "selector")
	isLabel := func(field *pb.FieldDecision) bool {
		return field.GetBlocked() && strings.HasPrefix(field.GetPath(), "spec.template.metadata.labels")
	}
	for at, workload := range wanted {
		own, _, _ := unstructured.NestedStringMap(workload.desired.Object, "spec", "template", "metadata", "labels")
		decision := results[at].Decision
		isStuck := results[at].Err != nil || decision.GetOutcome() == pb.Outcome_OUTCOME_REJECTED ||
			slices.ContainsFunc(decision.GetFields(), isLabel)
		if isStuck && len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(own)) {
			return true
		}
	}
	return false
}
