// SPDX-License-Identifier: GPL-2.0
// Logs its requests by the thread's name, while another thread is busy; then collects a heap.
import java.time.Instant;
import java.util.LinkedList;

public class Shop {
    static volatile boolean done;
    static volatile long sink;

    static void guilty(long n) { while (n-- > 0) sink += n; }
    static void innocent() { while (!done) sink++; }

    static void serve() {
        for (int i = 0; i < 12; i++) {
            long start = System.nanoTime();

            guilty(i == 9 ? 20_000_000 : 50_000);
            System.out.println(Instant.now() + " [" + Thread.currentThread().getName() + "] order "
                               + i + " took " + (System.nanoTime() - start) + "ns");
        }
    }

    public static void main(String[] args) throws Exception {
        Thread other = new Thread(Shop::innocent, "reaper");
        Thread worker = new Thread(Shop::serve, "shop-worker-number-1");

        other.start();
        worker.start();
        worker.join();
        done = true;
        other.join();

        LinkedList<Integer> heap = new LinkedList<>();
        for (int i = 0; i < 1_000_000; i++)
            heap.add(i);
        System.gc();
        sink = heap.size();
    }
}
