#include <stdlib.h>
#include <stddef.h>
#include <stdbool.h>

struct link { struct link *next; };
struct obj { int id; char tag[3]; struct link l; struct { char n[5]; short v[2]; } sub[2]; };
struct flex { int n; char data[]; }; struct old { int n; char data[1]; } __attribute__((aligned(16)));
struct bf { unsigned a:20; char c; unsigned long b:36; char d[2]; };
struct arr { int v[3]; }; struct one { char c[3]; }; struct ld { long double x; };
struct wide { unsigned a:31, b:31; int c:31; unsigned d:31, e:31; } __attribute__((packed));
union u { char c; long l; struct { char a[2]; char b[6]; } s; } gu = {1};
static struct arr mk(int x){ return (struct arr){{x,x+1,x+2}}; }
static struct one mo(struct one o){ o.c[2]++; return o; }
static struct ld ml(struct ld o){ o.x+=1; return o; }
static bool pos(int x){ return x>0; }
static int noret(int x){ if (x>5) return 1; }
static const struct obj go[2] = {{1,"ab",{0},{{"x",{1,2}}}},{2}};
int héllo = 3;

int main(int one, char **arguments) {
    struct obj o = {one, "a"}, p = {.sub[1].v[1] = one}, q[3] = {{one}};
    CHECK(o.sub[1].v[1] == 0 && p.sub[one].v[one] == 1 && q[2].tag[2] == 0 && go[0].sub[0].v[one] == 2 && go[one].id == 2);
    struct flex *f = malloc(sizeof *f + 9); f->data[8*one]=1;
    CHECK(f->data[8]); free(f);
    struct old *g = malloc(64); g->data[40]=2;
    CHECK(g->data[40] == 2); free(g);
    struct bf b = {one, 2, 3}; b.b += 5;
    CHECK(b.a == 1 && b.c == 2 && b.b == 8 && !b.d[1]);
    CHECK(mk(one).v[2] == 3 && mo((struct one){{1,2,3}}).c[2] == 4 && ml((struct ld){1}).x == 2);
    bool t = pos(one); t++; t ^= 1;
    CHECK(!t && héllo == 3);
    noret(one);
    gu.s.b[5*one]=1;
    CHECK(gu.l == (1L<<56)+1);
    struct link *l=&o.l; struct obj *back=(struct obj*)((char*)l-offsetof(struct obj,l));
    CHECK(back->id == 1);
    int x=0; goto in; { int y; in: y=4; x=y; } CHECK(x == 4);
    switch(one){ int z; case 1: z=3; x=z; } CHECK(x == 3);
    int *lit=(int[]){one,2,3};
    CHECK(lit[2] == 3);
    char s[20]="hi"; int big[40]={1,2};
    CHECK(!s[19] && !big[39] && L"ab"[one] == 'b');
    struct arr a=mk(1), c=one?a:mk(2); a=c=a;
    CHECK(c.v[1] == 2);
    unsigned char sh=200; sh<<=one; sh>>=1;
    CHECK(sh == 72); long n=one; n<<=40;
    CHECK(n>>40 == 1);
    while(1){ int k=one; if(k&&x--) continue; break; } CHECK(x == -1);
    struct wide w={1,2,3,4,5}; w.e+=one; w.c-=5;
    CHECK(w.a == 1 && w.b == 2 && w.c == -2 && w.d == 4 && w.e == 6);
    return failed_line;
}
