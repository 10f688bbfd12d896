// Block RAM with one write port and clocked read ports. It starts as FILE has it, or as zeros.
`default_nettype none

module ucurve_memory #(
    parameter WIDTH = 16,
    parameter DEPTH = 256,
    parameter ADDRESS_BITS = $clog2(DEPTH),
    parameter READERS = 1,
    parameter FILE = ""
) (
    input  wire                            clk,
    input  wire                            write,
    input  wire [ADDRESS_BITS-1:0]         write_address,
    input  wire [WIDTH-1:0]                write_word,
    input  wire                            read,  // without it, read_words hold
    input  wire [READERS*ADDRESS_BITS-1:0] read_addresses,
    output reg  [READERS*WIDTH-1:0]        read_words
);
    // Nothing uses a word that was read in the cycle in which it was written.
    (* ram_style = "block", no_rw_check *)
    reg [WIDTH-1:0] words [0:DEPTH-1];

    generate
        if (FILE != "") begin : preloaded
            initial $readmemh(FILE, words);
        end else begin : blank
            integer i;
            initial for (i = 0; i < DEPTH; i = i + 1) words[i] = {WIDTH{1'b0}};
        end
    endgenerate

    integer port;
    always @(posedge clk) begin
        if (write) words[write_address] <= write_word;
        for (port = 0; port < READERS; port = port + 1)
            if (read) read_words[port*WIDTH +: WIDTH]
                <= words[read_addresses[port*ADDRESS_BITS +: ADDRESS_BITS]];
    end
endmodule

`default_nettype wire
