package controller

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const longestEvent = 1_000

// blocked has, for each manager, the children that were blocked when they were last asked for.
type blocked struct {
	mutex    sync.Mutex
	children map[string][]string
}

// set says whether that is a change.
func (b *blocked) set(manager, child string, isBlocked bool) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if slices.Contains(b.children[manager], child) == isBlocked {
		return false
	}
	if b.children == nil {
		b.children = map[string][]string{}
	}
	if isBlocked {
		b.children[manager] = append(b.children[manager], child)
	} else if b.children[manager] = slices.DeleteFunc(b.children[manager], func(name string) bool { return name == child }); len(b.children[manager]) == 0 {
		delete(b.children, manager)
	}
	return true
}

func (b *blocked) forget(manager string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	delete(b.children, manager)
}

// announce gives the owner an Event when a child becomes blocked or free, or stays although it is not wanted.
func (r *Reconciler) announce(ctx context.Context, owner client.Object, result Child) {
	if r.isDryRun {
		return
	}
	reason := result.reason()
	if (reason == isBlocked || reason == rejected) && r.blocked.set(r.manager(owner), result.Name, true) {
		r.record(ctx, owner, "Warning", "Blocked", result.message())
	} else if reason == inSync && r.blocked.set(r.manager(owner), result.Name, false) {
		r.record(ctx, owner, "Normal", "Unblocked", result.Name+" is no longer blocked")
	}
	for _, warning := range result.Decision.GetWarnings() {
		if result.Decision.GetDone() && warning.GetCode() == "LEFT_BEHIND" {
			r.record(ctx, owner, "Normal", "LeftBehind", result.Name+": "+warning.GetMessage())
		}
	}
}

func (r *Reconciler) record(ctx context.Context, owner client.Object, level, reason, message string) {
	kind, _ := r.writer.GroupVersionKindFor(owner)
	now := time.Now().UTC().Format(time.RFC3339)
	event := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Event",
		"metadata": map[string]any{"generateName": "fieldwarden-", "namespace": cmp.Or(owner.GetNamespace(), "default")},
		"involvedObject": map[string]any{
			"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind,
			"namespace": owner.GetNamespace(), "name": owner.GetName(), "uid": string(owner.GetUID()),
		},
		"source": map[string]any{"component": r.controller},
		"type":   level, "reason": reason, "message": strings.ToValidUTF8(message[:min(len(message), longestEvent)], ""),
		"count": int64(1), "firstTimestamp": now, "lastTimestamp": now,
	}}
	if err := r.writer.Create(ctx, event); err != nil {
		log.FromContext(ctx).Info("could not create an Event", "reason", reason, "cause", err.Error())
	}
}
