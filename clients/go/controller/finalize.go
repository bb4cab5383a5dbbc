package controller

import (
	"context"
	"errors"
	"math"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

var (
	errNoUID        = invalid("the owner has no uid; pass the object that the cluster gave")
	errOwnerDeleted = errors.New("its owner is being deleted")
)

// finalize gives nil while the owner lives. What the broker has in set goes along with given.
func (r *Reconciler) finalize(ctx context.Context, owner client.Object, finalizer, set string, given []child) (*Progress, error) {
	r.owners.add(owner)
	current, err := r.current(ctx, owner)
	switch {
	case err == nil && current != nil && current.DeletionTimestamp == nil:
		if err = r.changeFinalizers(ctx, owner, current, controllerutil.AddFinalizer, finalizer); err == nil {
			return nil, nil
		}
	case err == nil && current != nil:
		results := r.leave(ctx, owner, current, set, given)
		if slices.ContainsFunc(results, func(result Child) bool { return result.reason() != inSync }) {
			return finalizing(owner, results)
		}
		err = client.IgnoreNotFound(r.changeFinalizers(ctx, owner, current, controllerutil.RemoveFinalizer, finalizer))
	}
	if err != nil {
		return finalizing(owner, []Child{{Err: err}})
	}
	r.owners.remove(owner)
	r.blocked.forget(r.manager(owner))
	return finalizing(owner, nil)
}

func (r *Reconciler) leave(ctx context.Context, owner, current client.Object, set string, given []child) []Child {
	declared, err := r.declared(ctx, owner)
	if err != nil {
		return []Child{{Err: err}}
	}
	// With --cascade=orphan, the garbage collector takes the references away and then its own finalizer.
	orphansAll, hasOrphan := controllerutil.ContainsFinalizer(current, metav1.FinalizerOrphanDependents), false
	all, stays := slices.Concat(given, r.leftovers(set, declared, given)), map[string]bool{}
	for at := range all {
		isOrphan, err := r.hasLostReference(ctx, owner, all[at])
		if err != nil {
			all[at].err = err
		}
		// One that was never applied never had the reference.
		hasOrphan = hasOrphan || (isOrphan && isDeclared(all[at], declared))
		stays[all[at].String()] = orphansAll || isOrphan || (hasOrphan && at >= len(given))
	}
	slices.SortStableFunc(all, func(a, b child) int { return turnToGo(a) - turnToGo(b) })
	var results []Child
	lastTurn := math.MaxInt
	for _, next := range all {
		result := Child{Name: next.String(), IsUnwanted: true, isPutOff: true}
		if stays[next.String()] {
			result = r.release(ctx, owner, next)
		} else if turnToGo(next) <= lastTurn {
			result = r.remove(ctx, owner, next)
		}
		// What could never be applied has nothing to clean up, and must not keep its owner.
		if slices.Contains([]string{isInvalid, noPolicy, forbidden}, result.reason()) && !isDeclared(next, declared) {
			continue
		}
		if results = append(results, result); result.reason() != inSync {
			lastTurn = min(lastTurn, turnToGo(next))
		}
	}
	return results
}

// turnToGo puts a child after those that may need it. It stays for as long as one of them does, as under a hold.
func turnToGo(gone child) int {
	switch {
	case gone.kind() == "core.Namespace":
		return 2
	case slices.Contains(neededByPods, gone.kind()):
		return 1
	default:
		return 0
	}
}

// A child that is invalid may not have got its namespace.
func isDeclared(next child, declared []*pb.DeclaredResource) bool {
	return slices.ContainsFunc(declared, func(found *pb.DeclaredResource) bool {
		return found.GetResource().GetKind() == next.kind() && path.Base(found.GetResource().GetName()) == next.desired.GetName()
	})
}

func (r *Reconciler) hasLostReference(ctx context.Context, owner client.Object, next child) (bool, error) {
	if meta.IsNoMatchError(next.err) || !refersTo(next.desired, owner) {
		return false, nil
	} else if next.err != nil {
		return false, next.err
	}
	live, err := r.read(ctx, next.desired)
	return live != nil && !refersTo(live, owner), err
}

// current gives the owner's metadata as it is now, or nil if the owner has gone or been replaced.
func (r *Reconciler) current(ctx context.Context, owner client.Object) (*metav1.PartialObjectMetadata, error) {
	if owner.GetUID() == "" {
		return nil, errNoUID
	}
	kind, err := r.writer.GroupVersionKindFor(owner)
	if err != nil {
		return nil, err
	}
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(kind)
	if err := r.reader.Get(ctx, client.ObjectKeyFromObject(owner), current); err != nil || current.UID != owner.GetUID() {
		return nil, client.IgnoreNotFound(err)
	}
	current.SetGroupVersionKind(kind)
	return current, nil
}

func (r *Reconciler) checkAlive(ctx context.Context, owner client.Object) error {
	current, err := r.current(ctx, owner)
	if err == nil && (current == nil || current.DeletionTimestamp != nil) {
		return errOwnerDeleted
	}
	return err
}

func (r *Reconciler) changeFinalizers(
	ctx context.Context, owner client.Object, current *metav1.PartialObjectMetadata,
	change func(client.Object, string) bool, finalizer string,
) error {
	before := current.DeepCopy()
	if r.isDryRun || !change(current, finalizer) {
		return nil
	}
	patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	if err := r.writer.Patch(ctx, current, patch, client.FieldOwner(r.controller)); err != nil {
		return err
	}
	// The caller can then update the status without a conflict, unless its copy was old already.
	if owner.GetResourceVersion() == before.ResourceVersion {
		owner.SetFinalizers(current.Finalizers)
		owner.SetResourceVersion(current.ResourceVersion)
	}
	return nil
}
