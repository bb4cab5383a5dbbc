package controller

import (
	"context"
	"path"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

const pauseBeforeWatching = time.Second

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// owners are those that have been reconciled since all were last woken. Without a source of wakeups none is kept.
type owners struct {
	mutex sync.Mutex
	keys  map[client.ObjectKey]bool
}

func (o *owners) add(owner client.Object) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.keys != nil {
		o.keys[client.ObjectKeyFromObject(owner)] = true
	}
}

func (o *owners) remove(owner client.Object) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	delete(o.keys, client.ObjectKeyFromObject(owner))
}

func (o *owners) take() map[client.ObjectKey]bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	keys := o.keys
	o.keys = map[client.ObjectKey]bool{}
	return keys
}

// Wakeups is a source for a builder's WatchesRawSource. It reconciles an owner after a lift, a resume, a change of
// policy or another manager's leaving, and when the broker is back. It needs only the grant to propose.
func (r *Reconciler) Wakeups() source.Source {
	r.owners.take()
	return source.Func(func(ctx context.Context, requests queue) error {
		go r.keepWaking(ctx, requests)
		return nil
	})
}

func (r *Reconciler) keepWaking(ctx context.Context, requests queue) {
	for hasLogged := false; ; hasLogged = true {
		hasWoken, err := r.wake(ctx, requests)
		if ctx.Err() != nil {
			return
		}
		if hasWoken || !hasLogged {
			log.FromContext(ctx).Info("no wakeups come from the broker for now", "cause", err.Error())
		}
		select {
		case <-time.After(pauseBeforeWatching):
		case <-ctx.Done():
		}
	}
}

// wake follows one stream to its end.
func (r *Reconciler) wake(ctx context.Context, requests queue) (hasWoken bool, _ error) {
	request := &pb.WatchWakeupsRequest{Scope: r.Scope, Manager: r.controller}
	stream, err := pb.NewBrokerServiceClient(r.broker.Conn()).WatchWakeups(ctx, request)
	for err == nil {
		var wakeup *pb.WatchWakeupsResponse
		if wakeup, err = stream.Recv(); err != nil {
			break
		}
		hasWoken = true
		r.outage.note(ctx, nil)
		if wakeup.GetEveryone() {
			for key := range r.owners.take() {
				requests.Add(reconcile.Request{NamespacedName: key})
			}
		}
		for _, manager := range wakeup.GetManagers() {
			namespace, name := path.Split(strings.TrimPrefix(manager, r.controller+"/"))
			requests.Add(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: strings.TrimSuffix(namespace, "/"), Name: name}})
		}
	}
	return hasWoken, err
}
